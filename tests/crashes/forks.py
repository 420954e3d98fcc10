"""Work in a forked child, which starts at once and can be killed. The parent starts no thread."""

import os
import sys
import traceback

from inbox_assets.cli import main


def fork(work, *arguments):
    if pid := os.fork():
        return pid
    code = 1
    try:
        work(*arguments)
        code = 0
    except SystemExit as end:
        code = end.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        os._exit(code)


def wait(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def run(home, log, words=("run",)):
    """The real command, with all that it says in a file."""
    with log.open("a") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    main(["--home", str(home.root), *words])


def leftovers(home):
    """Temporary files of ours. Dagster's own directory is not ours to judge."""
    files = (path.relative_to(home.root) for path in home.root.rglob("*") if path.is_file())
    return [
        str(path)
        for path in files
        if path.parts[:2] != (".inbox", "dagster")
        and (
            {"staging", "isleniyor"} & set(path.parts)
            or any(step.startswith(".") for step in path.parts[1:])
            or path.name.startswith("catalog.")
            or path.suffix == ".new"
        )
    ]
