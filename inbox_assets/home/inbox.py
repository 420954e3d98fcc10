"""An opened home: its ledger, its tables, its locks and the clock, as the rules use them."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from filelock import FileLock, Timeout

from inbox_assets.clock import Clock
from inbox_assets.errors import Busy, ConfigError
from inbox_assets.home.paths import Home
from inbox_assets.ledger.database import Database
from inbox_assets.ledger.queries import Ledger
from inbox_assets.progress import Progress
from inbox_assets.warehouse import sql
from inbox_assets.warehouse.store import Store

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


@lru_cache(2**14)
def _joined(root: Path, below: str) -> Path:
    return root / below


class Inbox(AbstractContextManager["Inbox"]):
    def __init__(
        self,
        home: Home,
        *,
        clock: Clock | None = None,
        engine: "DuckDBPyConnection | None" = None,
        run_id: str | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.home = home
        self.settings = home.settings()
        self.clock = clock or Clock()
        self.run_id = run_id
        self.progress = progress or Progress()
        self._given_engine = engine
        self.ledger = Ledger(Database(home.ledger, self.settings.ledger_url))
        self.store = Store(home.private / "tables")
        self._require_shared_locks()

    @cached_property
    def engine(self) -> "DuckDBPyConnection":
        return self._given_engine or sql.connect()

    def path(self, below_home: str) -> Path:
        return _joined(self.home.root, below_home)

    def relative(self, path: Path) -> str:
        """The ledger holds no absolute path, so that a home can be moved."""
        return "/".join(path.parts[len(self.home.root.parts) :])

    @contextmanager
    def lock(
        self,
        name: str,
        work: Literal["intake", "load", "write", "alerts", "upgrade"],
        *,
        wait: float = -1,
    ) -> Iterator[None]:
        """The system frees it when its holder dies, so whoever gets it may clean up after them."""
        try:
            held = FileLock(self.locks / f"{name}.{work}").acquire(timeout=wait)
        except Timeout:
            raise Busy(f"Another process is working on {name}. Try again later.") from None
        with held:
            yield

    @contextmanager
    def serving(self) -> Iterator[None]:
        """Raises `Busy` where another `serve` has the home."""
        with self.lock("serve", "write", wait=0), self.ledger.database.served():
            yield

    def _require_shared_locks(self) -> None:
        """If `serve` is alive and we can take its lock all the same, no lock of ours would hold."""
        database = self.ledger.database
        if not database.is_served():
            return
        with suppress(Busy), self.lock("serve", "write", wait=0):
            # It may just have stopped.
            self.clock.sleep(0.5)
            if database.is_served():
                database.close()
                raise ConfigError(
                    f"`serve` is running on this ledger, but its lock in {self.locks} does not "
                    "hold here, so two machines could load one feed at once. Mount the same home "
                    "on both, with locks that reach the server: for NFS, without `nolock` or "
                    "`local_lock`."
                )

    @contextmanager
    def turn(self, server: str, places: int, *, wait: float = 20) -> Iterator[None]:
        """One of so many places at a server, shared by all processes of the home."""
        name = hashlib.sha256(server.encode()).hexdigest()[:16]
        locks = [FileLock(self.locks / f"{name}.{place}") for place in range(places)]
        for _ in range(int(wait * 10) + 1):
            for lock in locks:
                with suppress(Timeout):
                    lock.acquire(timeout=0)
                if lock.is_locked:
                    try:
                        yield
                    finally:
                        lock.release()
                    return
            time.sleep(0.1)
        raise Busy(f"All {places} connections to {server} are in use. Try again later.")

    @cached_property
    def locks(self) -> Path:
        (directory := self.home.private / "locks").mkdir(exist_ok=True)
        return directory

    def __exit__(self, *_: object) -> None:
        self.ledger.database.close()
        if "engine" in vars(self) and not self._given_engine:
            self.engine.close()
