"""A directory on an SFTP server."""

import posixpath
from collections.abc import Callable, Generator
from contextlib import suppress
from pathlib import Path

import paramiko

from inbox_assets.config.source import SourceConfig
from inbox_assets.sources.contract import Entry, kind_of
from inbox_assets.sources.places import LOGIN_DIRECTORY
from inbox_assets.sources.remote import Link, is_name, missing_root, network_fault, refused
from inbox_assets.sources.renaming import rename_new
from inbox_assets.sources.sftp_session import Attributes, Refusal, SftpSession
from inbox_assets.sources.ssh import open_channel

_FAULTS = (OSError, EOFError, paramiko.SSHException)
_DENIED = 3


class SftpSource:
    def __init__(self, config: SourceConfig, root: Path) -> None:
        self._config = config
        self._root = root
        self._link = Link(
            self._connect, SftpSession.close, _FAULTS, lambda error: network_fault(config, error)
        )

    def list(self, directory: str = "") -> list[Entry]:
        try:
            found = self._link.ask(lambda session: session.listing(self._remote(directory)))
        except Refusal as refusal:
            if not directory and (refusal.missing or refusal.code == _DENIED):
                raise missing_root(self._config) from None
            if refusal.missing:
                return []
            raise refused(self._config, f"list {directory or 'the directory'}", refusal) from None
        return [
            _entry(posixpath.join(directory, name), attributes)
            for raw, attributes in found.items()
            if is_name(name := raw.decode("utf-8", "surrogateescape"))
        ]

    def stat(self, path: str) -> Entry | None:
        try:
            return _entry(path, self._link.ask(lambda session: session.lstat(self._remote(path))))
        except Refusal as refusal:
            if refusal.missing:
                return None
            raise refused(self._config, f"look at {path}", refusal) from None

    def read(self, path: str, offset: int = 0) -> Generator[bytes, None, None]:
        try:
            with self._link.use() as session:
                yield from session.read(self._remote(path), offset)
        except Refusal as refusal:
            if refusal.missing:
                raise FileNotFoundError(path) from None
            raise refused(self._config, f"send {path}", refusal) from None

    def rename(self, path: str, target: str) -> None:
        old, new = self._remote(path), self._remote(target)
        rename_new(
            self,
            self._config,
            path,
            target,
            attempt=lambda: self._try(lambda session: session.rename(old, new)),
            make_directory=lambda name: self._try(lambda s: s.mkdir(self._remote(name))),
        )

    def tidy(self, directory: str) -> None:
        self._try(lambda session: session.rmdir(self._remote(directory)))

    def close(self) -> None:
        self._link.close()

    def _try(self, change: Callable[[SftpSession], None]) -> str | None:
        try:
            with self._link.use() as session:
                change(session)
        except Refusal as refusal:
            return str(refusal)
        return None

    def _connect(self) -> SftpSession:
        channel = open_channel(self._config, self._root)
        session = SftpSession(channel, self._config.timeout.total_seconds())
        try:
            session.greet()
        except BaseException:
            with suppress(*_FAULTS):
                session.close()
            raise
        return session

    def _remote(self, path: str) -> bytes:
        base = self._config.path or "."
        full = posixpath.join(f"/{base}" if base.partition("/")[0] == "~" else base, path) + "/"
        # SFTP takes a relative path from the login directory.
        relative = full.removeprefix(LOGIN_DIRECTORY).lstrip("/")
        full = relative if full.startswith(LOGIN_DIRECTORY) else full
        return posixpath.normpath(full).encode("utf-8", "surrogateescape")


def _entry(path: str, attributes: Attributes) -> Entry:
    return Entry(path, attributes.size, attributes.seconds * 10**9, kind_of(attributes.mode))
