"""Open an SSH channel to a server's SFTP subsystem: host key first, then the login."""

import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import paramiko

from inbox_assets.config.base import local_file
from inbox_assets.config.source import SourceConfig
from inbox_assets.errors import ConfigError
from inbox_assets.sources.known_hosts import KnownHost
from inbox_assets.sources.remote import address, refused_login, secret, silence

_WINDOW = 2**24
_KEEPALIVE_SECONDS = 30


def open_channel(config: SourceConfig, root: Path) -> paramiko.Channel:
    host, port, timeout = config.host or "", config.port or 22, config.timeout.total_seconds()
    known = KnownHost.read(local_file(root, config.known_hosts or "~/.ssh/known_hosts"), host, port)
    key = _private_key(config, root)
    password = secret(config, "password_env")
    connection = socket.create_connection((host, port), timeout)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    transport = paramiko.Transport(connection, default_window_size=_WINDOW)
    try:
        transport.set_log_channel(silence("inbox_assets.ssh"))
        # Ours are the only timeouts: paramiko's own would pass for a refused login.
        transport.banner_timeout = transport.handshake_timeout = 2 * timeout
        transport.auth_timeout = 2 * timeout
        _prefer(transport, known)
        with _deadline(transport, timeout):
            _shake_hands(transport, config)
            server_key = transport.get_remote_server_key().asbytes()
        known.check(server_key)
        with _deadline(transport, timeout):
            _log_in(transport, config, key, password)
        with _deadline(transport, timeout):
            channel = transport.open_session(timeout=2 * timeout)
            channel.invoke_subsystem("sftp")
        transport.set_keepalive(_KEEPALIVE_SECONDS)
        return channel
    except BaseException:
        transport.close()
        connection.close()
        raise


@contextmanager
def _deadline(transport: paramiko.Transport, seconds: float) -> Iterator[None]:
    """Some of paramiko's waits have no timeout, but all end when the transport closes."""
    expired = threading.Event()

    def expire() -> None:
        expired.set()
        transport.close()

    timer = threading.Timer(seconds, expire)
    timer.daemon = True
    timer.start()
    try:
        yield
    except Exception:
        if expired.is_set():
            raise TimeoutError from None
        raise
    finally:
        timer.cancel()


def _prefer(transport: paramiko.Transport, known: KnownHost) -> None:
    options = transport.get_security_options()
    # GCM needs no separate MAC, which is most of what a download costs in Python.
    options.ciphers = sorted(options.ciphers, key=lambda name: "gcm" not in name)
    # A server has several keys, and shows the first kind that we ask for.
    kinds = {kind for kind, _ in known.keys}
    options.key_types = sorted(
        options.key_types, key=lambda kind: ("ssh-rsa" if "rsa" in kind else kind) not in kinds
    )


def _shake_hands(transport: paramiko.Transport, config: SourceConfig) -> None:
    try:
        transport.start_client()
    except paramiko.ssh_exception.IncompatiblePeer as error:
        raise ConfigError(
            f"{address(config)}: the server offers only outdated cryptography ({error}). "
            "Ask the partner to update it."
        ) from None


def _private_key(config: SourceConfig, root: Path) -> paramiko.PKey | None:
    if not config.private_key:
        return None
    path = local_file(root, config.private_key)
    unreadable = (ValueError, paramiko.SSHException, paramiko.UnknownKeyType)
    try:
        return paramiko.PKey.from_path(path)
    except OSError as error:
        raise ConfigError(f"The private key {path} cannot be read: {error.strerror}.") from None
    except (TypeError, paramiko.PasswordRequiredException):
        pass
    except unreadable:
        raise ConfigError(
            f"{path} is not an RSA, ECDSA or Ed25519 private key in OpenSSH's format. Name the "
            "private half, not the .pub file; convert a PuTTY key with puttygen."
        ) from None
    variable = config.passphrase_env
    if not (passphrase := os.environ.get(variable or "")):
        how = f"Put it in {variable}" if variable else "Name its variable in `passphrase_env`"
        raise ConfigError(f"The private key {path} needs a passphrase. {how}.")
    try:
        return paramiko.PKey.from_path(path, os.fsencode(passphrase))
    except unreadable:
        raise ConfigError(f"The passphrase in {variable} does not open {path}.") from None


def _log_in(
    transport: paramiko.Transport,
    config: SourceConfig,
    key: paramiko.PKey | None,
    password: str | None,
) -> None:
    def accepted(method: Callable[..., object], proof: object) -> bool:
        try:
            method(config.username, proof)
        except paramiko.AuthenticationException:
            if not transport.is_active():
                raise EOFError from None
        return bool(transport.is_authenticated())

    # Some servers want both a key and a password.
    if key and accepted(transport.auth_publickey, key):
        return
    if password:
        if accepted(transport.auth_password, password):
            return
        raise refused_login(config)
    if key:
        raise ConfigError(
            f"{address(config)}: the server refused the key {config.private_key}. Check "
            "`username`, and that the partner has installed the key's public half."
        )
    with closing(paramiko.Agent()) as agent:
        if any(accepted(transport.auth_publickey, held) for held in agent.get_keys()):
            return
    raise ConfigError(
        f"{address(config)}: no SSH agent holds a key that the server accepts. "
        "Set `private_key` or `password_env`, or add the key with ssh-add."
    )
