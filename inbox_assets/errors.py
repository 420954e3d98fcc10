"""The three kinds of error. The kind alone decides what happens to a file next.

A bug of ours is none of these, and never puts a partner's file in `hatali`.
No message holds a cell value or a secret: messages reach logs, the ledger and alerts.
"""

import errno
import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from inbox_assets.findings import Fact, Finding
from inbox_assets.words import printable


class InboxError(Exception):
    """Something that the user can act on; shown without a traceback."""


class TransientError(InboxError):
    """Worth another try: a dropped connection, a full disk, a busy lock."""


class Busy(TransientError):
    """Another process holds the lock."""


class ConfigError(InboxError):
    """The set-up is wrong: stop, and leave every file where it is."""


class Damaged(ConfigError):
    """Stored rows that the work rests on are lost."""


class Disagreement(ConfigError):
    """The ledger is not the one that wrote the tables."""


class BadFile(InboxError):
    """The file itself is wrong: quarantine it and tell someone.

    A user's reader gives only the message: `BadFile("The trailer is missing.")`.
    """

    def __init__(
        self,
        code: str,
        message: str | None = None,
        *,
        line: int | None = None,
        column: str | None = None,
        file: str | None = None,
        facts: tuple[Fact, ...] = (),
    ) -> None:
        if message is None:
            code, message = "bad_file", str(code)
        super().__init__(message)
        self.finding = Finding(code, message, file=file, line=line, column=column, facts=facts)


class StartOver(Exception):
    """A later batch contradicts what the first one suggested: read the file again.

    `settled` holds what is now known, such as the decimal mark. The next reading gets it
    back, with all that earlier readings settled, and must not raise for the same reason again.
    """

    def __init__(self, settled: dict[str, str]) -> None:
        super().__init__(", ".join(settled))
        self.settled = settled


def finding_of(error: InboxError) -> Finding:
    if isinstance(error, BadFile):
        return error.finding
    return Finding("config" if isinstance(error, ConfigError) else "transient", str(error))


def disk_fault(error: OSError) -> str:
    """A disk fault in the user's terms, with what to do."""
    where = f" at {printable(os.fsdecode(error.filename))}" if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"The disk is full{where}. Free some space."
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return f"Permission is denied{where}. Let this user read and write there."
    return f"The disk reported a fault{where}: {error.strerror or error}."


@contextmanager
def disk_faults() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TransientError(disk_fault(error)) from None


def database_fault(error: BaseException | None) -> str | None:
    """Why SQLite or Postgres could not work, if that is behind an error. It quotes no value."""
    while error:
        # Every driver has a class of this name, and SQLAlchemy's wrapper quotes the statement.
        names = {kind.__name__ for kind in type(error).__mro__}
        if "OperationalError" in names and not hasattr(error, "orig"):
            name = getattr(error, "sqlite_errorname", "")
            if name == "SQLITE_FULL":
                return "its disk is full. Free some space."
            if name.startswith(("SQLITE_IOERR", "SQLITE_CANTOPEN")):
                return f"{error}. See whether its disk is full, or cannot be written."
            return str(error).strip().partition("\n")[0].rstrip(".") + "."
        error = error.__cause__
    return None


def explained(error: Exception) -> InboxError:
    """Any fault in words that are safe to show. The message of a bug could quote a cell."""
    if isinstance(error, InboxError):
        return error
    if isinstance(error, RuntimeError) and error.args == ("Query interrupted",):
        # DuckDB raises this in place of what a signal's handler has raised.
        raise KeyboardInterrupt from None
    if isinstance(error, OSError):
        return TransientError(disk_fault(error))
    if isinstance(error, MemoryError):
        return TransientError("The memory ran out.")
    if cause := database_fault(error):
        return TransientError(f"Dagster's storage cannot be used: {cause}")
    if os.environ.get("INBOX_DEBUG"):
        traceback.print_exception(error)
    frames = traceback.extract_tb(error.__traceback__)
    places = [f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames]
    return TransientError(
        f"inbox-assets has a bug: {type(error).__name__} at {' < '.join(places[:-5:-1])}. Nothing "
        "is lost, and it will be tried again. Please report this."
    )
