"""Progress bars on standard error."""

import sys
import time
from typing import Any

from inbox_assets.progress import Progress


class Bars(Progress):
    """One bar, on a terminal only. It shows once the work has taken half a second."""

    def __init__(self) -> None:
        self._began, self._drawn = time.monotonic(), 0.0
        self._bar: Any = None

    def update(self, task: str, done: float, total: float) -> None:
        now = time.monotonic()
        if done >= total:
            self.close()
        elif now - self._began > 0.5 and now - self._drawn > 0.05 and sys.stderr.isatty():
            self._drawn = now
            bar = self._bar or self._open()
            bar.update(bar.task_ids[0], description=task, completed=done, total=total)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def _open(self) -> Any:
        from rich import console, progress

        self._bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(),
            console=console.Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._bar.add_task("")
        self._bar.start()
        return self._bar
