"""Do what a message says."""

import re
import shlex


def command_in(text, verb):
    """The words of the first such command that it gives."""
    found = re.search(rf"inbox-assets ({verb}\b[^`\n]*)", text)
    assert found, text
    return shlex.split(found[1].removesuffix("."))


def follow(home, text, verb, code=0):
    return home.cli(*command_in(text, verb), code=code)


def told(home, severity="error"):
    """All that `status` says at this severity."""
    return "\n".join(f"{problem}\n{problem.advice}" for problem in home.problems(severity))
