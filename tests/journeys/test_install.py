"""The package outside the checkout, from a wheel and from a git URL."""

import json
import os
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


def call(*words, **keys):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **keys)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def as_wheel(tmp_path, _):
    call(sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, CHECKOUT)
    return next(tmp_path.glob("*.whl"))


def as_git_url(tmp_path, program):
    git, copy = program("git"), tmp_path / "repository"
    shutil.copytree(CHECKOUT / "inbox_assets", copy / "inbox_assets")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(CHECKOUT / name, copy)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "All"]):
        call(git, *words, cwd=copy)
    return f"git+{copy.as_uri()}"


@pytest.mark.parametrize("package", [as_wheel, as_git_url])
def test_the_demo_works_from_an_installed_copy(tmp_path, program, package):
    """The dependencies are borrowed from this environment, so that no network is needed."""
    target, home = tmp_path / "installed", tmp_path / "home"
    install = ["install", "--no-deps", "--no-build-isolation", "--target", target]
    call(sys.executable, "-m", "pip", *install, package(tmp_path, program))
    # With -S, the .pth file that points at the checkout is not read.
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(target), *site.getsitepackages()])
    }
    command = [sys.executable, "-S", target / "bin" / "inbox-assets", "--home", home]
    assert "The demo is loaded" in call(
        *command, "demo", "--no-serve", cwd=tmp_path, env=environment
    )
    status = subprocess.run([*command, "status", "--json"], capture_output=True, env=environment)
    problems = {
        (f["feed"], f["code"])
        for f in json.loads(status.stdout)["findings"]
        if f["severity"] == "error"
    }
    assert (status.returncode, problems) == (1, {("orders", "quarantined"), ("orders", "late")})
    unusual = "select part from inbox.checks where gate = 'usual' and not passed"
    assert json.loads(call(*command, "sql", unusual, "--json", env=environment)) == [
        {"part": "ankara"}
    ]
    query = (
        "select count(*) as rows, count_if(difference <> 0)::int as off from models.reconciliation"
    )
    assert json.loads(call(*command, "sql", query, "--json", env=environment)) == [
        {"rows": 57, "off": 1}
    ]
    assert "agree" in call(*command, "doctor", "--verify", env=environment)
