"""A partner's end of a source: where a test puts files, and the keys that reach them."""

import os
import secrets
from dataclasses import dataclass
from pathlib import Path

PASSWORD = f"pw-{secrets.token_hex(12)}"
PASSWORD_ENV = "PARTNER_PASSWORD"


def new_name():
    return f"site{secrets.token_hex(4)}"


@dataclass
class DiskSite:
    keys: dict
    ports: list
    directory: Path

    @classmethod
    def below(cls, served, keys, ports, prefix=""):
        directory = served / new_name()
        directory.mkdir()
        return cls(keys | {"path": prefix + directory.name}, list(ports), directory)

    def put(self, name, content, modified=None):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        if modified:
            os.utime(path, (modified, modified))

    def remove(self, name):
        (self.directory / name).unlink()

    def files(self):
        found = (path for path in self.directory.rglob("*") if path.is_file())
        return sorted(path.relative_to(self.directory).as_posix() for path in found)
