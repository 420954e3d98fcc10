"""The connection to the ledger's database, and its transactions."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock

from inbox_assets.errors import ConfigError, TransientError
from inbox_assets.ledger import schema

_BUSY_SECONDS = 60


class Database:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._path = path
        self._engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(path)),
            connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None},
            hide_parameters=True,
        )
        sa.event.listen(self._engine, "connect", _make_durable)
        with self.reading() as connection:
            current = schema.stored_version(connection) == schema.VERSION
        if not current:
            # A change of journal mode does not wait for other connections, so first comers queue.
            with FileLock(path.with_suffix(".lock")):
                with self.reading() as connection:
                    connection.exec_driver_sql("pragma journal_mode = wal")
                with self.writing() as connection:
                    schema.upgrade(connection)

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except sa.exc.OperationalError as error:
            raise TransientError(f"The ledger cannot be used: {error.orig}.") from None
        except sa.exc.DatabaseError as error:
            if type(error) is not sa.exc.DatabaseError:
                raise
            raise ConfigError(
                f"The ledger {self._path} is damaged: {error.orig}. Restore the home from a backup."
            ) from None

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        with self.reading() as connection:
            # Taking the write lock first makes a second writer wait, rather than fail half way.
            connection.exec_driver_sql("begin immediate")
            yield connection
            connection.commit()

    def close(self) -> None:
        self._engine.dispose()


def _make_durable(connection: Any, _: Any) -> None:
    connection.execute("pragma synchronous = full")
