"""A rename on a server that says only "failed", and that might overwrite if it were asked to."""

import posixpath
from abc import abstractmethod

from inbox_assets.sources.remote import C, Remote, refused


class Renaming(Remote[C]):
    @abstractmethod
    def _move(self, path: str, target: str) -> str | None:
        """Returns the server's reason where it did not."""

    @abstractmethod
    def _make(self, directory: str) -> None: ...

    def rename(self, path: str, target: str) -> None:
        self._require_free(path, target)
        if self._move(path, target) is None:
            return
        self._require(path)
        self._make_all(posixpath.dirname(target))
        self._require_free(path, target)
        if (reason := self._move(path, target)) is not None:
            self._require(path)
            self._require_free(path, target)
            raise refused(self._config, f"move {path} to {target}", reason)

    def _require(self, path: str) -> None:
        if self.stat(path) is None:
            raise FileNotFoundError(path)

    def _require_free(self, path: str, target: str) -> None:
        if self.stat(target):
            self._require(path)
            raise FileExistsError(target)

    def _make_all(self, directory: str) -> None:
        if directory.strip("/") and not self.stat(directory):
            self._make_all(posixpath.dirname(directory))
            self._make(directory)
