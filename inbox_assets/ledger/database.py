"""The connection to the ledger's database, and its transactions."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock

from inbox_assets.errors import ConfigError, TransientError, database_fault
from inbox_assets.ledger import migrations, schema

_BUSY_SECONDS = 60
_WRITER = 0x1B0C5
"""The advisory lock that makes Postgres take one writer at a time, as SQLite does."""
_SERVED = 0x1B0C6


class Database:
    """SQLite at `path`, or Postgres at `url`."""

    def __init__(self, path: Path, url: str | None = None, *, moving_in: bool = False) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._label = "in Postgres" if url else str(path)
        self._is_file = url is None
        _check_place(path, url, moving_in)
        self._engine = _postgres(url) if url else _sqlite(path)
        with self.reading() as connection:
            current = migrations.stored_version(connection) == schema.VERSION
        if not current:
            # A change of journal mode does not wait for other connections, so first comers queue.
            with FileLock(path.with_suffix(".lock")):
                if self._is_file:
                    with self.reading() as connection:
                        connection.exec_driver_sql("pragma journal_mode = wal")
                with self.writing() as connection:
                    if url:
                        connection.exec_driver_sql("create schema if not exists inbox_assets")
                    migrations.upgrade(connection)
        if url and not moving_in:
            moved_marker(path).touch()

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except (sa.exc.OperationalError, sa.exc.TimeoutError) as error:
            cause = database_fault(error) or "it is busy."
            raise TransientError(f"The ledger cannot be used: {cause}") from None
        except sa.exc.DatabaseError as error:
            if type(error) is not sa.exc.DatabaseError:
                raise
            raise ConfigError(
                f"The ledger {self._label} is damaged: {error.orig}. Restore it from a backup."
            ) from None

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        with self.reading() as connection:
            # Taking the write lock first makes a second writer wait, rather than fail half way.
            connection.exec_driver_sql(
                "begin immediate" if self._is_file else f"select pg_advisory_xact_lock({_WRITER})"
            )
            yield connection
            connection.commit()

    @contextmanager
    def served(self) -> Iterator[None]:
        """Says, to every machine, that `serve` is alive. Only Postgres can."""
        if self._is_file:
            yield
            return
        with self.reading() as connection:
            # So that the word of a machine that has died lapses within a minute.
            connection.exec_driver_sql(
                "set tcp_keepalives_idle = 20; set tcp_keepalives_interval = 10; "
                f"set tcp_keepalives_count = 3; select pg_advisory_lock_shared({_SERVED})"
            )
            connection.commit()
            try:
                yield
            finally:
                connection.invalidate()

    def is_served(self) -> bool:
        if self._is_file:
            return False
        with self.reading() as connection:
            held = connection.exec_driver_sql(
                f"select 1 from pg_locks where locktype = 'advisory' and objid = {_SERVED} and "
                "database = (select oid from pg_database where datname = current_database())"
            )
            return held.first() is not None

    def compact(self) -> None:
        """Leave no earlier content in the free pages of the file."""
        if self._is_file:
            with self.reading() as connection:
                connection.exec_driver_sql("vacuum")
                connection.exec_driver_sql("pragma wal_checkpoint(truncate)")

    def close(self) -> None:
        self._engine.dispose()


def moved_marker(path: Path) -> Path:
    return path.with_suffix(".in-postgres")


def _check_place(path: Path, url: str | None, moving_in: bool) -> None:
    """An empty ledger beside full tables would load every file a second time."""
    if url and path.exists() and not moving_in:
        raise ConfigError(
            "inbox.yaml names a Postgres ledger, and this home has one in SQLite. Move it over "
            "with: inbox-assets move-ledger"
        )
    if not url and moved_marker(path).exists() and not path.exists():
        raise ConfigError("This home's ledger is in Postgres. Name it in inbox.yaml, as `ledger`.")


def _sqlite(path: Path) -> sa.Engine:
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)),
        connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None},
        hide_parameters=True,
        max_overflow=-1,
        json_serializer=json.JSONEncoder(separators=(",", ":")).encode,
    )
    sa.event.listen(engine, "connect", lambda db, _: db.execute("pragma synchronous = full"))
    return engine


def postgres_url(url: str) -> sa.URL:
    try:
        parsed = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        parsed = None
    if not parsed or parsed.get_backend_name() not in ("postgres", "postgresql"):
        raise ConfigError("The ledger's URL must look like postgresql://USER@HOST/DATABASE.")
    return parsed.set(drivername="postgresql+psycopg2")


def _postgres(url: str) -> sa.Engine:
    try:
        return sa.create_engine(
            postgres_url(url),
            hide_parameters=True,
            pool_pre_ping=True,
            # A schema of its own, so that Dagster's tables may share the database.
            connect_args={"connect_timeout": 10, "options": "-c search_path=inbox_assets"},
        )
    except ImportError:
        raise ConfigError(
            'A Postgres ledger needs an extra. In the checkout, run: pip install ".[cluster]"'
        ) from None
