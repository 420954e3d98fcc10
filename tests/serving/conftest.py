"""Postgres and Redis on loopback."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager

import pytest

from tests.support.served import eventually, free_port, listens


@contextmanager
def running(words, port, **keys):
    process = subprocess.Popen(list(map(str, words)), stdout=subprocess.DEVNULL, **keys)
    try:
        eventually(lambda: listens(port), 30)
        yield
    finally:
        process.send_signal(2)
        process.wait(60)


@pytest.fixture
def postgres(program, monkeypatch):
    # Postgres refuses to run as root.
    port, user = free_port(), {"user": "nobody"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(prefix="pg") as directory:
        if user:
            shutil.chown(directory, "nobody")
        create = [
            program("initdb"),
            "-U",
            "inbox",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-sync",
            directory,
        ]
        subprocess.run(create, check=True, stdout=subprocess.DEVNULL, cwd=directory, **user)
        words = [
            program("postgres"),
            "-D",
            directory,
            "-h",
            "127.0.0.1",
            "-p",
            port,
            "-k",
            directory,
            "-F",
        ]
        with running(words, port, cwd=directory, **user):
            ready = [program("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port)]
            eventually(lambda: subprocess.run(ready).returncode == 0, 30)
            monkeypatch.setenv(
                "LEDGER_URL", f"postgresql://inbox:Zq7password@127.0.0.1:{port}/postgres"
            )
            monkeypatch.setenv("INBOX_ASSETS_DAGSTER_DATABASE", "")
            yield {"url_env": "LEDGER_URL"}


@pytest.fixture
def redis(program, tmp_path):
    port = free_port()
    with running(
        [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""],
        port,
        cwd=tmp_path,
    ):
        yield f"redis://127.0.0.1:{port}/0"
