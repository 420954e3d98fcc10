"""Ctrl-C during a run in this process, which Dagster does not pass on."""

import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import dagster as dg


def ended(result: dg.ExecuteInProcessResult) -> bool:
    """Within a step, Dagster turns it into a failed run."""
    ends = [event.job_failure_data.error for event in result.all_events if event.is_job_failure]
    interrupts = (KeyboardInterrupt.__name__, dg.DagsterExecutionInterruptedError.__name__)
    return any(error and error.cls_name in interrupts for error in ends)


@contextmanager
def remembered() -> Iterator[None]:
    """After the last step, Dagster drops it. Python notes each signal, whoever handles it."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    heard, told = socket.socketpair()
    with heard, told:
        heard.setblocking(False)
        told.setblocking(False)
        before = signal.set_wakeup_fd(told.fileno(), warn_on_full_buffer=False)
        try:
            yield
        finally:
            signal.set_wakeup_fd(before)
        with suppress(BlockingIOError):
            if {signal.SIGINT, signal.SIGTERM}.intersection(heard.recv(4096)):
                raise KeyboardInterrupt
