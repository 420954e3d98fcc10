"""Decrypts and verifies with GnuPG, in a home of its own that no setting of the user's reaches."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from inbox_assets.config.base import local_file
from inbox_assets.config.format import Pgp
from inbox_assets.errors import BadFile, ConfigError, TransientError

Status = dict[str, list[list[str]]]
"""GnuPG's status lines: each keyword's arguments, once for every time that it came."""

# The low 16 bits of libgpg-error's codes.
_BAD_PASSPHRASE, _NO_PASSPHRASE, _NO_AGENT = 11, 177, 77
_BAD_SIGNATURES = {
    "BADSIG": "does not match its content",
    "EXPSIG": "has expired",
    "EXPKEYSIG": "was made by a key that has expired",
    "REVKEYSIG": "was made by a key that is revoked",
}


def decrypt(
    path: Path, declared: Pgp | None, root: Path, signed_by: set[str]
) -> Generator[bytes, None, None]:
    """The message's content. It can be trusted only once the chunks have run out with no error.

    `signed_by` then gains the listed keys that signed it. An unsigned message is no error here,
    since the signature may be on a message inside it.
    """
    pgp = declared or Pgp()
    passphrase = _passphrase(pgp)
    _refuse_trailing_text(path)
    with _home() as home:
        if pgp.private_key:
            _import(home, root, pgp.private_key, "private_key")
        else:
            _borrow_keyring(home)
        signers = {key for name in pgp.signed_by for key in _import(home, root, name, "signed_by")}
        options = ["--passphrase-fd", "0", *([] if signers else ["--skip-verify"])]
        with subprocess.Popen(
            _command(home, *options, "--output", "-", "--decrypt", "--", str(path.absolute())),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        ) as process:
            assert process.stdin and process.stdout
            try:
                with suppress(BrokenPipeError), process.stdin:
                    process.stdin.write(os.fsencode(passphrase) + b"\n")
                while chunk := process.stdout.read(2**20):
                    yield chunk
                code = process.wait()
            finally:
                process.kill()
        status = _status(home)
        if code < 0:
            raise TransientError("gpg was stopped before it finished.")
        if "DECRYPTION_OKAY" not in status:
            _blame_keys(status, declared, home)
        signed_by |= _judge(status, code, signers)


def _passphrase(pgp: Pgp) -> str:
    if pgp.passphrase_env and not os.environ.get(pgp.passphrase_env):
        raise ConfigError(
            f"The environment variable {pgp.passphrase_env}, which `format.pgp.passphrase_env` "
            "names, is not set."
        )
    return os.environ[pgp.passphrase_env] if pgp.passphrase_env else ""


def _refuse_trailing_text(path: Path) -> None:
    """gpg skips what follows the armour without a word, and that could be rows."""
    with path.open("rb") as file:
        if b"-----BEGIN PGP" not in file.read(8192):
            return
        file.seek(max(0, path.stat().st_size - 1024))
        if not file.read().rstrip(b"\x1a \t\r\n").endswith((b"MESSAGE-----", b"SIGNATURE-----")):
            raise _bad("is cut off, or has text after its last line")


@contextmanager
def _home() -> Iterator[Path]:
    if not (shutil.which("gpg") and shutil.which("gpgconf")):
        raise ConfigError("A PGP file has arrived, but `gpg` is not on the PATH. Install GnuPG.")
    # Not under the delivery's scratch folder: the agent's socket needs a short path.
    with tempfile.TemporaryDirectory(prefix="gpg-", ignore_cleanup_errors=True) as home:
        try:
            yield Path(home)
        finally:
            for action in (["--kill", "all"], ["--remove-socketdir"]):
                subprocess.run(["gpgconf", "--homedir", home, *action], capture_output=True)


def _command(home: Path, *arguments: str) -> list[str]:
    return [
        *("gpg", "--homedir", str(home), "--status-file", str(home / "status")),
        *("--no-options", "--batch", "--no-tty", "--pinentry-mode", "loopback"),
        *("--disable-dirmngr", "--no-auto-key-retrieve", "--trust-model", "always"),
        *arguments,
    ]


def _status(home: Path) -> Status:
    status: Status = {}
    with suppress(FileNotFoundError):
        for line in (home / "status").read_bytes().splitlines():
            if len(words := line.decode("latin-1").split()) > 1:
                status.setdefault(words[1], []).append(words[2:])
    return status


def _import(home: Path, root: Path, name: str, key: str) -> set[str]:
    """The fingerprints of the keys in a file."""
    path = local_file(root, name)
    try:
        content = path.read_bytes()
    except OSError as error:
        raise ConfigError(f"`format.pgp.{key}`: cannot read {path}: {error.strerror}.") from None
    subprocess.run(_command(home, "--import"), input=content, capture_output=True)
    # The first argument is a set of flags, in which 16 stands for a secret key.
    imported = _status(home).get("IMPORT_OK", [])
    found = {words[1] for words in imported if key == "signed_by" or int(words[0]) & 16}
    if not found:
        kind = "public" if key == "signed_by" else "private"
        raise ConfigError(f"`format.pgp.{key}`: {path} holds no {kind} PGP key that gpg accepts.")
    return found


def _borrow_keyring(home: Path) -> None:
    """The user's own keys, with their keyring and their agent left as they are."""
    listing = subprocess.run(["gpgconf", "--list-dirs", "homedir"], capture_output=True)
    own = Path(os.fsdecode(listing.stdout.strip())).absolute()
    for name in ("pubring.kbx", "pubring.gpg", "common.conf", "public-keys.d/pubring.db"):
        if (own / name).is_file():
            (home / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(own / name, home / name)
    if (secrets := own / "private-keys-v1.d").is_dir():
        if os.name == "nt":
            shutil.copytree(secrets, home / secrets.name)
        else:
            (home / secrets.name).symlink_to(secrets)


def _blame_keys(status: Status, pgp: Pgp | None, home: Path) -> None:
    """Tells a fault of the set-up, which would hit every file, from one of this message."""
    codes = (words[1].split("_")[0] for words in status.get("ERROR", []) if len(words) > 1)
    errors = {int(code) & 0xFFFF for code in codes if code.isdigit()}
    if _NO_AGENT in errors:
        raise TransientError("gpg could not start its agent.")
    symmetric = "NEED_PASSPHRASE_SYM" in status
    if symmetric and pgp and pgp.passphrase_env:
        raise _bad("is damaged, or locked with another passphrase than `format.pgp.passphrase_env`")
    if symmetric or errors & {_BAD_PASSPHRASE, _NO_PASSPHRASE}:
        problem = (
            f"The {'PGP message' if symmetric else 'private PGP key'} needs a passphrase, which is "
            "missing or wrong. Name the variable that holds it in `format.pgp.passphrase_env`."
        )
    elif "NO_SECKEY" in status and len(status["NO_SECKEY"]) >= len(status.get("ENC_TO", [])):
        if any((home / "private-keys-v1.d").glob("*.key")):
            recipients = ", ".join(words[0] for words in status["NO_SECKEY"])
            raise BadFile(
                "bad_pgp",
                f"The PGP message is encrypted to another key ({recipients}). Ask the sender to "
                "use your public key, or set `format.pgp.private_key`.",
            )
        problem = "There is no private key for the PGP message. Set `format.pgp.private_key`."
    else:
        return
    # One stray encrypted file must not stop a feed that expects none.
    raise ConfigError(problem) if pgp else BadFile("bad_pgp", problem)


def _judge(status: Status, code: int, signers: set[str]) -> set[str]:
    for keyword, fault in _BAD_SIGNATURES.items():
        if keyword in status:
            raise _unsigned(f"The PGP signature {fault}.")
    broken = {"DECRYPTION_FAILED", "BADMDC", "NODATA", "UNEXPECTED", "BADARMOR"} & set(status)
    if broken or len(status.get("PLAINTEXT", [])) > 1:
        raise _bad("is cut off or damaged")
    # VALIDSIG ends with the fingerprint of the primary key.
    valid = signers & {words[-1] for words in status.get("VALIDSIG", [])}
    if signers and not valid and ("NEWSIG" in status or "ERRSIG" in status):
        raise _unsigned("The PGP message is signed by a key that is not listed.")
    if code:
        raise _bad("is cut off or damaged")
    return valid


def _bad(fault: str) -> BadFile:
    return BadFile("bad_pgp", f"The PGP message {fault}. Ask the sender to send it again.")


def _unsigned(fault: str) -> BadFile:
    advice = "Ask the sender for a copy that a key in `format.pgp.signed_by` has signed."
    return BadFile("bad_signature", f"{fault} {advice}")
