"""An SFTP delivery profile: a hand-over described in JSON."""

import difflib
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from inbox_assets.config.base import KeyProblem, Section
from inbox_assets.config.java_regex import compile_java
from inbox_assets.config.source import SourceConfig
from inbox_assets.config.yaml_file import read_json
from inbox_assets.errors import ConfigError

PASSPHRASE_ENV = "INBOX_SFTP_PASSPHRASE"
_NOTES = ("$schema", "$comment", "name", "description")
_SINCE_VERSION = {
    "remote_directory": 2,
    "file_pattern": 2,
    "companion_pattern": 3,
    "delivery_id_pattern": 3,
    "claim_remote_directory": 3,
    "archive_remote_directory": 3,
}


def _java_regex(pattern: str) -> str:
    compile_java(pattern)
    return pattern


JavaRegex = Annotated[str, AfterValidator(_java_regex)]
Text = Annotated[str, Field(min_length=1)]


class ProfileKeys(Section):
    model_config = ConfigDict(alias_generator=to_camel, allow_inf_nan=False)

    format: Literal["sftp"]
    version: Literal[1, 2, 3]
    host: Text
    port: int = Field(22, ge=1, le=65535)
    username: Text
    known_hosts: Text
    private_key: Text
    remote_path: Text | None = None
    remote_directory: Text | None = None
    file_pattern: JavaRegex | None = None
    companion_pattern: JavaRegex | None = None
    delivery_id_pattern: JavaRegex | None = None
    claim_remote_directory: Text | None = None
    archive_remote_directory: Text | None = None
    quarantine_remote_directory: Text | None = None
    content_format: Literal["json", "csv", "fixed-width"] | None = None
    content_profile: Text | None = None
    sha256: Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$")] | None = None
    stability_checks: int = Field(2, ge=0)
    stability_delay_seconds: float = Field(1, ge=0)
    max_attempts: int = Field(3, ge=1)
    retry_delay_seconds: float = Field(1, ge=0)
    connect_timeout_seconds: float = Field(30, gt=0)

    @property
    def inbox(self) -> str:
        return self.remote_directory or posixpath.dirname(self.remote_path or "") or "."

    def problems(self) -> Iterator[KeyProblem]:
        for key, version in _SINCE_VERSION.items():
            if self.version < version and getattr(self, key) is not None:
                yield KeyProblem(f"needs `version` {version} or later", to_camel(key))
        if self.version > 1 and self.remote_path:
            yield KeyProblem("belongs to version 1; use `remoteDirectory`", "remotePath")
        for key in ("remote_path",) if self.version == 1 else ("remote_directory", "file_pattern"):
            if not getattr(self, key):
                yield KeyProblem("is missing", to_camel(key))
        if self.companion_pattern and not self.delivery_id_pattern:
            yield KeyProblem("is missing; it pairs a file with its companion", "deliveryIdPattern")
        ids = self.delivery_id_pattern
        if ids and "deliveryId" not in compile_java(ids).groupindex:
            yield KeyProblem("needs a group written (?<deliveryId>...)", "deliveryIdPattern")
        claim = self.claim_remote_directory
        if claim and posixpath.normpath(claim) == posixpath.normpath(self.inbox):
            yield KeyProblem("must differ from `remoteDirectory`", "claimRemoteDirectory")


@dataclass(frozen=True)
class Profile:
    keys: ProfileKeys
    path: Path
    connection: SourceConfig
    """Has absolute paths, and the producer's directory as its `path`."""


def load_profile(path: Path) -> Profile:
    keys = _parse(path, path.name)
    try:
        connection = SourceConfig(
            type="sftp",
            host=keys.host,
            port=keys.port,
            username=keys.username,
            path=keys.inbox,
            known_hosts=_beside(path, "knownHosts", keys.known_hosts),
            private_key=_beside(path, "privateKey", keys.private_key),
            passphrase_env=PASSPHRASE_ENV,
            timeout=timedelta(seconds=keys.connect_timeout_seconds),
        )
    except ValidationError:
        raise ConfigError(f"{path.name}: `host` must be a bare name or address.") from None
    return Profile(keys, path, connection)


def _beside(profile: Path, key: str, value: str) -> str:
    directory = profile.absolute().parent.resolve()
    if "\0" in value or not (found := (directory / value).resolve()).is_relative_to(directory):
        raise ConfigError(
            f"{profile.name}: `{key}` must stay inside the profile's directory. "
            f"Copy the file into {directory}."
        )
    return str(found)


def _parse(path: Path, label: str) -> ProfileKeys:
    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        names = [name for name, _ in pairs]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ConfigError(f"{label}: `{twice[0]}` is set twice; keep one.")
        return {name: value for name, value in pairs if name not in _NOTES and value is not None}

    data = read_json(path, label, object_pairs_hook=once_each)
    if not isinstance(data, dict):
        raise ConfigError(f"{label}: a profile is one JSON object.")
    try:
        return ProfileKeys.model_validate(data)
    except ValidationError as error:
        problems = [f"{label}: {_explain(detail)}." for detail in error.errors()]
        raise ConfigError("\n".join(problems)) from None


def _explain(detail: ErrorDetails) -> str:
    cause = detail.get("ctx", {}).get("error")
    if isinstance(cause, KeyProblem):
        return f"`{cause.path[0]}` {cause}"
    key = str(detail["loc"][0])
    if detail["type"] == "missing":
        return f"`{key}` is missing"
    if detail["type"] != "extra_forbidden":
        message = detail["msg"].removeprefix("Value error, ")
        return f"`{key}` {message.replace('Input should', 'must').replace('String should', 'must')}"
    if "pass" in key.lower():
        return (
            f"`{key}` is never written in a profile. Login is by `privateKey`, "
            f"and its passphrase comes from {PASSPHRASE_ENV}"
        )
    known = [to_camel(name) for name in ProfileKeys.model_fields]
    nearest = difflib.get_close_matches(key, known, n=1, cutoff=0)[0]
    return f"`{key}` is not a known key; the nearest is `{nearest}`"
