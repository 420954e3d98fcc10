"""The demo's supplier: an SFTP server on loopback, for as long as a command needs it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from inbox_assets.home.paths import Home
from inbox_assets.sources.loopback import LoopbackSftpServer


@contextmanager
def supplier(home: Home) -> Iterator[int]:
    """Gives its port, which is chosen at the first start and kept."""
    noted = home.demo / "port"
    (home.demo / "files" / "out").mkdir(parents=True, exist_ok=True)
    port = int(noted.read_text()) if noted.exists() else 0
    with ExitStack() as stack:
        # Where the port is taken, `serve` is running this same server.
        with suppress(OSError):
            server = LoopbackSftpServer(home.demo / "files", home.demo / "keys", port)
            noted.write_text(str(port := stack.enter_context(server).port))
        yield port
