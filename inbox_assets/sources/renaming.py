"""A rename on a server that says only "failed", and that might overwrite if it were asked to."""

import posixpath
from collections.abc import Callable

from inbox_assets.config.source import SourceConfig
from inbox_assets.sources.contract import Source
from inbox_assets.sources.remote import refused


def rename_new(
    source: Source,
    config: SourceConfig,
    path: str,
    target: str,
    *,
    attempt: Callable[[], str | None],
    make_directory: Callable[[str], object],
) -> None:
    """`attempt` renames, and returns the server's reason where it did not."""

    def require_file() -> None:
        if source.stat(path) is None:
            raise FileNotFoundError(path)

    def require_free_target() -> None:
        if source.stat(target):
            require_file()
            raise FileExistsError(target)

    def make(directory: str) -> None:
        if directory.strip("/") and not source.stat(directory):
            make(posixpath.dirname(directory))
            make_directory(directory)

    require_free_target()
    if attempt() is None:
        return
    require_file()
    make(posixpath.dirname(target))
    require_free_target()
    if (reason := attempt()) is not None:
        require_file()
        require_free_target()
        raise refused(config, f"move {path} to {target}", reason)
