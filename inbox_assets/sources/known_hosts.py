"""Host keys, in OpenSSH's file format. A key that is not on record is never trusted."""

import base64
import hashlib
import hmac
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from inbox_assets.errors import ConfigError


@dataclass(frozen=True)
class KnownHost:
    file: Path
    host: str
    port: int
    keys: tuple[tuple[str, str], ...]
    """Each one's type, and its base64 text."""
    revoked: frozenset[str]

    @classmethod
    def read(cls, file: Path, host: str, port: int) -> "KnownHost":
        try:
            text = file.read_text("utf-8-sig", "replace")
        except FileNotFoundError:
            text = ""
        except OSError as error:
            raise ConfigError(f"{file} cannot be read: {error.strerror}.") from None
        lines = [fields for line in text.splitlines() if len(fields := line.split()) >= 3]
        revoked = frozenset(line[3] for line in lines if line[0] == "@revoked" and line[3:])
        plain = [line for line in lines if line[0][0] not in "#@"]

        def keys_of(name: str) -> tuple[tuple[str, str], ...]:
            return tuple((line[1], line[2]) for line in plain if _names(line[0], name.lower()))

        # As OpenSSH does, fall back on the bare name where the port has no line of its own.
        return cls(file, host, port, keys_of(_with_port(host, port)) or keys_of(host), revoked)

    def check(self, key: bytes) -> None:
        text = base64.b64encode(key).decode()
        name, file = _with_port(self.host, self.port), shlex.quote(str(self.file))
        if text in self.revoked:
            raise ConfigError(f"The host key of {name} is revoked in {file}. Tell the partner.")
        if any(text == known for _, known in self.keys):
            return
        digest = base64.b64encode(hashlib.sha256(key).digest()).decode().rstrip("=")
        ask = f"Ask the partner whether its fingerprint is SHA256:{digest}. If so, run:"
        kind = key[4 : 4 + int.from_bytes(key[:4])].decode("ascii", "replace")
        record = f"  echo {shlex.quote(f'{name} {kind} {text}')} >> {file}"
        if not self.keys:
            raise ConfigError(f"The host key of {name} is not in {file}. {ask}\n{record}")
        raise ConfigError(
            f"The host key of {name} has changed: the server was rebuilt, or another one poses as "
            f"it. {ask}\n  ssh-keygen -R {shlex.quote(name)} -f {file}\n{record}"
        )


def _with_port(host: str, port: int) -> str:
    return host if port == 22 else f"[{host}]:{port}"


def _names(patterns: str, name: str) -> bool:
    if patterns.startswith("|1|"):
        try:
            salt, digest = map(base64.b64decode, patterns[3:].split("|"))
        except ValueError:
            return False
        return hmac.digest(salt, name.encode(), "sha1") == digest

    def matches(pattern: str) -> bool:
        regex = re.escape(pattern.removeprefix("!")).replace(r"\*", ".*").replace(r"\?", ".")
        return bool(re.fullmatch(regex, name, re.IGNORECASE))

    found = [pattern for pattern in patterns.split(",") if matches(pattern)]
    return bool(found) and not any(pattern.startswith("!") for pattern in found)
