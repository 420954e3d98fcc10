"""Start a server program on loopback, wait until it listens, and end it."""

import os
import random
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

HOST = "127.0.0.1"


def free_ports(count=1):
    """Consecutive ports, below those that the system hands to outgoing connections."""
    while True:
        first = random.SystemRandom().randrange(12_000, 32_000)
        with suppress(OSError):
            for port in range(first, first + count):
                socket.create_server((HOST, port)).close()
            return range(first, first + count)


def wait_until(ready, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not ready():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.03)


@contextmanager
def running(command, port, directory):
    log = directory / "server.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            [str(word) for word in command],
            cwd=directory,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )

    def listens():
        assert process.poll() is None, f"{command[0]} ended: {log.read_text()[-2000:]}"
        with socket.socket() as probe:
            return probe.connect_ex((HOST, port)) == 0

    try:
        wait_until(listens, command[0])
        yield
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.5)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
