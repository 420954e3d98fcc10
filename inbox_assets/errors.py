"""The three kinds of error. The kind alone decides what happens to a file next.

A bug of ours is none of these, and never puts a partner's file in `hatali`.
No message holds a cell value or a secret: messages reach logs, the ledger and alerts.
"""

from inbox_assets.model import Finding


class InboxError(Exception):
    """Something that the user can act on; shown without a traceback."""


class TransientError(InboxError):
    """Worth another try: a dropped connection, a full disk, a busy lock."""


class Busy(TransientError):
    """Another process holds the lock."""


class ConfigError(InboxError):
    """The set-up is wrong: stop, and leave every file where it is."""


class BadFile(InboxError):
    """The file itself is wrong: quarantine it and tell someone."""

    def __init__(
        self,
        code: str,
        message: str,
        *,
        line: int | None = None,
        column: str | None = None,
        file: str | None = None,
    ) -> None:
        super().__init__(message)
        self.finding = Finding(code, message, file=file, line=line, column=column)
