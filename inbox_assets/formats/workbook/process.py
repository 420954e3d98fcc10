"""Our side of the process that runs calamine, and what each way of its dying means."""

import marshal
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any

from inbox_assets.config.limits import Limits
from inbox_assets.errors import ConfigError, TransientError
from inbox_assets.formats.workbook import refusals, worker


class Calamine:
    def __init__(self, process: subprocess.Popen[bytes], errors: IO[bytes], limits: Limits) -> None:
        self._process = process
        self._errors = errors
        self._limits = limits

    def send(self, value: Any) -> None:
        assert self._process.stdin
        # If the process is gone, `receive` finds out why.
        with suppress(OSError):
            self._process.stdin.write(marshal.dumps(value))
            self._process.stdin.flush()

    def receive(self) -> Any:
        assert self._process.stdout
        size = int.from_bytes(self._process.stdout.read(8), "little")
        data = self._process.stdout.read(size)
        if not size or len(data) < size:
            raise self._failure()
        return marshal.loads(data)

    def _failure(self) -> Exception:
        """What calamine says may quote a cell, so it is judged and never passed on."""
        code = self._process.wait()
        self._errors.seek(0)
        said = self._errors.read(2**16)
        starved = (b"memory allocation of", b"MemoryError", b"capacity overflow", b"out of memory")
        if code == worker.OUT_OF_MEMORY or any(sign in said for sign in starved):
            return self._limits.exceeded(
                "workbook_size",
                "The workbook has a stray cell far from its table, or is damaged or very large: "
                "reading it takes more memory than",
            )
        if code == worker.BAD_ODS:
            return refusals.damaged_or_sparse()
        if -code in (signal.SIGINT, signal.SIGTERM, 9) or b"KeyboardInterrupt" in said:
            return TransientError("The process that reads workbooks was stopped from outside.")
        if b"ImportError" in said or b"ModuleNotFoundError" in said:
            return ConfigError("python-calamine cannot be imported. Install inbox-assets again.")
        if b"\nOSError: [Errno" in said or b"\nFileNotFoundError" in said:
            return TransientError("The workbook could not be read from the disk.")
        if code != 1 or b"\nOSError" in said:
            return refusals.damaged()
        return RuntimeError("the process that reads workbooks failed outside calamine")


@contextmanager
def calamine(path: Path, memory: int, limits: Limits) -> Iterator[Calamine]:
    spec = find_spec("python_calamine")
    packages = Path(spec.origin).parents[1] if spec and spec.origin else ""
    # -S skips the start-up hooks of every installed package, and -P this folder's own modules.
    command = [sys.executable, "-S", "-P", worker.__file__, str(path), str(memory)]
    environment = os.environ | {"PYTHONPATH": str(packages), "RUST_BACKTRACE": "0"}
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, env=environment
        )
        try:
            yield Calamine(process, errors, limits)
        finally:
            process.kill()
            with suppress(OSError), process:
                pass
