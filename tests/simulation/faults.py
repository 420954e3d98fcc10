"""Make one call to the ledger, the disk or the source go wrong.

A kill is played in this process: that call and every later one raise, so that no clearing up has
any effect. `tests/crashes` sends real signals.
"""

import errno
import os
import sqlite3
import sys
from contextlib import ExitStack, contextmanager
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq
import sqlalchemy as sa

from inbox_assets import disk
from inbox_assets.errors import TransientError
from inbox_assets.sources.folder import FolderSource

_CALLS = {
    "ledger": [(sa.Connection, name) for name in ("execute", "exec_driver_sql", "commit")],
    "disk": [
        *((os, name) for name in ("fsync", "replace", "rename")),
        *((disk, name) for name in ("rename_new", "swap")),
        (pa, "OSFile"),
        (pq.ParquetFile, "__init__"),
        (pq.ParquetWriter, "write_table"),
    ],
    "source": [(FolderSource, name) for name in ("list", "stat", "read", "rename")],
}
_AUDITED = {"open", "os.remove", "os.mkdir", "os.rmdir", "os.scandir", "os.utime", "shutil.rmtree"}
_armed = []


class Killed(BaseException):
    pass


class Trap:
    def __init__(self, fault, root):
        self.fault, self.root, self.calls, self.sprung = fault, str(root), 0, False

    def is_hit(self, at):
        if self.sprung and self.fault.how == "kill":
            raise Killed
        self.calls += at == self.fault.at
        return at == self.fault.at and self.calls == self.fault.call

    def spring(self):
        self.sprung = True
        if self.fault.how == "kill":
            raise Killed
        if self.fault.at == "ledger":
            cause = sqlite3.OperationalError("database is locked")
            raise sa.exc.OperationalError("", None, cause) from cause
        if self.fault.at == "source":
            raise TransientError("The connection was lost.")
        raise OSError(errno.EIO, "Input/output error")

    def around(self, at, call):
        def trapped(*arguments, **keys):
            if not self.is_hit(at):
                return call(*arguments, **keys)
            if self.fault.how == "late":
                call(*arguments, **keys)
            return self.spring()

        return trapped


def _audit(event, arguments):
    if _armed and event in _AUDITED:
        trap, path = _armed[0], str(arguments[0])
        # The system frees a dead process's locks.
        ours = path.startswith(trap.root) and "/locks" not in path and not path.endswith(".lock")
        if ours and trap.is_hit("disk"):
            trap.spring()


sys.addaudithook(_audit)


@contextmanager
def trapped(fault, root):
    trap = Trap(fault, root)
    with ExitStack() as patches:
        for at, calls in _CALLS.items():
            for owner, name in calls:
                call = trap.around(at, getattr(owner, name))
                patches.enter_context(mock.patch.object(owner, name, call))
        _armed.append(trap)
        patches.callback(_armed.clear)
        yield trap
