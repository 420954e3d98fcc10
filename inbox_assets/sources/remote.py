"""What the remote adapters share: addresses, secrets, TLS, and a connection that comes back."""

import logging
import os
import socket
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Generic, TypeVar

from inbox_assets.config.base import local_file
from inbox_assets.config.source import SourceConfig
from inbox_assets.errors import ConfigError, InboxError, TransientError
from inbox_assets.words import printable

C = TypeVar("C")
T = TypeVar("T")


def address(config: SourceConfig) -> str:
    path = (config.path or "").strip("/")
    if config.type == "s3":
        at = f" at {config.endpoint}" if config.endpoint else ""
        return f"s3://{config.bucket}/{path}{at}"
    user = f"{config.username}@" if config.username else ""
    host = f"[{config.host}]" if ":" in (config.host or "") else config.host
    port = f":{config.port}" if config.port else ""
    return f"{config.type}://{user}{host}{port}/" + "/".join(filter(None, (config.share, path)))


def secret(config: SourceConfig, key: str) -> str | None:
    """The value of the variable that `key` names; None where the source has no such key."""
    if not (variable := getattr(config, key)):
        return None
    if not (value := os.environ.get(variable)):
        raise ConfigError(
            f"{address(config)}: the environment variable {variable} is not set. "
            f"Set it where inbox-assets runs, or correct `source.{key}`."
        )
    return value


def is_name(name: str) -> bool:
    """False for what a listing may hold that would lead out of its directory."""
    return name not in ("", ".", "..") and "/" not in name and "\0" not in name


def silence(logger: str) -> str:
    """Keep a library's log out of ours: it has tracebacks, and at some levels the traffic."""
    log = logging.getLogger(logger)
    log.propagate = False
    log.handlers = log.handlers or [logging.NullHandler()]
    return logger


def tls_context(config: SourceConfig, root: Path) -> ssl.SSLContext:
    ca_file = local_file(root, config.ca_file) if config.ca_file else None
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError:
        raise ConfigError(
            f"{ca_file} is missing, or holds no PEM certificate. Correct `source.ca_file`."
        ) from None


def bad_certificate(config: SourceConfig, reason: str) -> ConfigError:
    return ConfigError(
        f"{address(config)}: the server's certificate is not trusted ({reason}). Use the name that "
        "the certificate is issued for. If the partner signs its own, ask for its CA certificate "
        "and name that file in `source.ca_file`."
    )


def refused_login(config: SourceConfig) -> ConfigError:
    password = f"the password in {config.password_env}" if config.password_env else "`password_env`"
    return ConfigError(
        f"{address(config)}: the server refused the login. Check `username` and {password}."
    )


def missing_root(config: SourceConfig) -> ConfigError:
    return ConfigError(
        f"{address(config)}: the directory {config.path or '.'} does not exist on the server, "
        "or this user may not read it. Correct the path, or ask the partner for access."
    )


def refused(config: SourceConfig, action: str, reason: object) -> TransientError:
    return TransientError(
        printable(f"{address(config)}: the server refused to {action} ({reason}).")
    )


def network_fault(config: SourceConfig, error: BaseException) -> InboxError:
    if isinstance(error, ssl.SSLCertVerificationError):
        return bad_certificate(config, error.verify_message.rstrip("."))
    if isinstance(error, ssl.SSLError) and error.reason == "WRONG_VERSION_NUMBER":
        return ConfigError(
            f"{address(config)}: this port does not start with TLS. "
            "Correct `source.port`, or set `tls: explicit`."
        )
    if isinstance(error, TimeoutError):
        cause = f"the server did not answer within {config.timeout.total_seconds():g} s"
    elif isinstance(error, socket.gaierror):
        cause = "the host name was not found. Check its spelling, and this machine's DNS"
    elif isinstance(error, ConnectionRefusedError):
        cause = "the connection was refused. Check the host and port, and that the server is up"
    else:
        detail = getattr(error, "strerror", None) or type(error).__name__
        cause = f"the connection failed ({detail})"
    return TransientError(f"{address(config)}: {cause}.")


class Link(Generic[C]):
    """One connection: opened at its first use, kept for many calls, and dropped at a fault."""

    def __init__(
        self,
        connect: Callable[[], C],
        disconnect: Callable[[C], object],
        faults: tuple[type[Exception], ...],
        explain: Callable[[Exception], InboxError],
    ) -> None:
        self._connect = connect
        self._disconnect = disconnect
        self._faults = faults
        self._explain = explain
        self._open: C | None = None

    @contextmanager
    def use(self) -> Iterator[C]:
        try:
            if self._open is None:
                self._open = self._connect()
            yield self._open
        except (FileNotFoundError, FileExistsError):
            raise
        except self._faults as error:
            self.close()
            raise self._explain(error) from None

    def ask(self, question: Callable[[C], T]) -> T:
        """For a call that changes nothing. Servers hang up on the idle, so it is put twice."""
        if self._open is not None:
            try:
                return question(self._open)
            except (FileNotFoundError, FileExistsError):
                raise
            except self._faults as error:
                self.close()
                if isinstance(error, TimeoutError):
                    raise self._explain(error) from None
        with self.use() as connection:
            return question(connection)

    def close(self) -> None:
        connection, self._open = self._open, None
        if connection is not None:
            with suppress(*self._faults):
                self._disconnect(connection)
