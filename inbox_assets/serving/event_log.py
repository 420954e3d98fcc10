"""Dagster's SQLite event log with its connections kept open: its own makes one for each event."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import dagster as dg
import sqlalchemy as sa
from dagster._core.storage.event_log import SqliteEventLogStorage


class EventLog(SqliteEventLogStorage):
    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self._one_at_a_time, self._engine = threading.RLock(), lru_cache(4)(self._open)
        super().__init__(base_dir, inst_data)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "EventLog":
        return cls(inst_data=inst_data, **config_value)

    def index_connection(self) -> Any:
        return self.run_connection("index")

    @contextmanager
    def run_connection(self, run_id: str | None = None) -> Iterator[sa.Connection]:
        with self._one_at_a_time, self._engine(run_id).begin() as connection:
            yield connection

    def store_event(self, event: dg.EventLogEntry) -> None:
        super().store_event(event)
        # An open run page watches this file, which a write alone leaves as it is.
        os.utime(self.path_for_shard(event.run_id))

    def dispose(self) -> None:
        super().dispose()
        self._engine.cache_clear()

    def _open(self, shard: str) -> sa.Engine:
        with super().run_connection(shard) as first:  # Makes its tables.
            engine = sa.create_engine(first.engine.url, connect_args={"timeout": 60})
        # A power cut may lose the last events, but not damage the log.
        sa.event.listen(engine, "connect", lambda own, _: own.execute("pragma synchronous=normal"))
        return engine
