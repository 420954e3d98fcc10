"""Several machines: Dagster's Celery executor hands each step to a worker, over a shared home."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import dagster as dg

from inbox_assets.config.settings import Address, Settings
from inbox_assets.errors import ConfigError

try:
    from dagster_celery.executor import CeleryExecutor
    from dagster_celery.make_app import make_app
    from dagster_celery.tasks import create_task
except ImportError:
    raise ConfigError(
        'Workers need an extra. In the inbox-assets checkout, run: pip install ".[cluster]"'
    ) from None


def _celery(broker: Address) -> Any:
    url = broker.resolve()
    return CeleryExecutor.for_cli(broker=url, backend=url)


def worker_executor(settings: Settings) -> dg.ExecutorDefinition:
    """The broker's URL is looked up in the run's process, so it is in no run's configuration."""

    @dg.executor(name="inbox_assets_workers")
    def workers(_: dg.InitExecutorContext) -> dg.Executor:
        assert settings.broker
        executor = _celery(settings.broker)
        execute = executor.execute

        def watched(context: Any, plan: Any) -> Iterator[Any]:
            over = threading.Event()
            arguments = (context.instance, context.run_id, over)
            threading.Thread(target=_leave_when_failed, args=arguments, daemon=True).start()
            try:
                yield from execute(context, plan)
            finally:
                over.set()

        executor.execute = watched
        return executor  # type: ignore[no-any-return]

    return workers


def _leave_when_failed(instance: dg.DagsterInstance, run_id: str, over: threading.Event) -> None:
    """Celery waits for ever for the step of a killed worker, though its run has been failed."""
    while not over.wait(5):
        with suppress(Exception):
            if (run := instance.get_run_by_id(run_id)) and run.is_finished:
                os._exit(0)


def work(settings: Settings, concurrency: int) -> None:
    if not settings.broker:
        raise ConfigError("A worker needs `broker` and `ledger` in inbox.yaml. See docs/deploy.md.")
    app = make_app(_celery(settings.broker).app_args())
    # A step that a busy worker has reserved would be lost with it, and hold its feed for an hour.
    app.conf.worker_disable_prefetch = True
    create_task(app)
    app.worker_main(
        [
            "worker",
            f"--hostname=inbox-assets-{os.getpid()}@{socket.gethostname()}",
            f"--concurrency={concurrency}",
            # A fresh process for each step reads the feed files as they are now.
            "--max-tasks-per-child=1",
            "--loglevel=warning",
            "--without-mingle",
            "--without-gossip",
        ]
    )
