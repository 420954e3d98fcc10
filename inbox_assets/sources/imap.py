"""The attachments in a mailbox. It is opened read-only, so no mail is marked as seen.

An attachment's path is `VALIDITY-UID-SECTION/NAME`, and `list("")` gives them all.
"""

import email
import email.policy
import email.utils
import re
from collections.abc import Generator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from imapclient import IMAPClient, exceptions

from inbox_assets.config.source import SourceConfig
from inbox_assets.errors import ConfigError, InboxError, TransientError
from inbox_assets.sources import remote
from inbox_assets.sources.attachments import Attachment, attachments, decode
from inbox_assets.sources.contract import Entry
from inbox_assets.words import printable

_OUTLINE = ["INTERNALDATE", "BODYSTRUCTURE", "BODY.PEEK[HEADER.FIELDS (FROM SUBJECT)]"]
_MAILS_AT_ONCE = 500


class ImapSource(remote.Remote[IMAPClient]):
    faults = (exceptions.IMAPClientError, OSError)

    def __init__(self, config: SourceConfig, root: Path) -> None:
        super().__init__(config, root)
        self._validity = 0
        # A mail never changes under its UID, so each is looked at once.
        self._mails: dict[int, dict[str, tuple[Entry, Attachment]]] = {}

    def _stat(self, client: IMAPClient, path: str) -> Entry | None:
        found = self._find(client, path)
        return found[1] if found else None

    def read(self, path: str, offset: int = 0) -> Generator[bytes, None, None]:
        """An attachment is encoded as a whole, so all of it is fetched whatever the offset."""
        with self._use() as client:
            if not (found := self._find(client, path)):
                raise FileNotFoundError(path)
            uid, _, attachment = found
            reply = client.fetch([uid], [f"BODY.PEEK[{attachment.section}]"])
        if (encoded := reply.get(uid, {}).get(f"BODY[{attachment.section}]".encode())) is None:
            raise FileNotFoundError(path)
        if (content := decode(attachment, encoded)) is None:
            raise TransientError(
                f"{printable(attachment.name)} is damaged in its mail. Ask for it to be sent again."
            )
        if rest := content[offset:]:
            yield rest

    def _disconnect(self, connection: IMAPClient) -> None:
        connection.shutdown()

    def _list(self, client: IMAPClient, directory: str) -> list[Entry]:
        self._examine(client)
        # The server's search only narrows the field: it matches any part of the header.
        senders = self._config.sender
        searches = [["FROM", sender.lstrip("@")] for sender in senders]
        if not searches or not "".join(senders).isascii():
            searches = [["ALL"]]
        uids = sorted({uid for words in searches for uid in client.search(words)})
        self._learn(client, uids)
        self._mails = {uid: self._mails[uid] for uid in uids if uid in self._mails}
        entries = (entry for mail in self._mails.values() for entry, _ in mail.values())
        return [e for e in entries if not directory or e.path.startswith(f"{directory}/")]

    def _find(self, client: IMAPClient, path: str) -> tuple[int, Entry, Attachment] | None:
        if not (match := re.match(rf"{self._validity}-(\d+)-", path)):
            return None
        client.noop()
        if not client.search(["UID", uid := int(match[1])]):
            return None
        self._learn(client, [uid])
        found = self._mails.get(uid, {}).get(path)
        return (uid, *found) if found else None

    def _learn(self, client: IMAPClient, uids: Sequence[int]) -> None:
        new = [uid for uid in uids if uid not in self._mails]
        for start in range(0, len(new), _MAILS_AT_ONCE):
            for uid, mail in client.fetch(new[start : start + _MAILS_AT_ONCE], _OUTLINE).items():
                if b"BODYSTRUCTURE" in mail:
                    self._mails[uid] = self._outline(uid, mail)

    def _outline(self, uid: int, mail: dict[bytes, Any]) -> dict[str, tuple[Entry, Attachment]]:
        headers = next((mail[key] for key in mail if key.startswith(b"BODY[HEADER")), None)
        if not self._wanted(headers or b""):
            return {}
        received = int(mail[b"INTERNALDATE"].timestamp()) * 10**9
        found = {}
        for part in attachments(mail[b"BODYSTRUCTURE"]):
            path = f"{self._validity}-{uid:010}-{part.section}/{part.name}"
            found[path] = Entry(path, part.encoded_size, received, size_is_exact=False), part
        return found

    def _wanted(self, headers: bytes) -> bool:
        mail = email.message_from_string(headers.decode("utf-8", "replace"))
        sender = email.utils.parseaddr(mail.get("From", ""))[1].lower()
        allowed = {name.lower() for name in self._config.sender}
        if allowed and not allowed & {sender, "@" + sender.rpartition("@")[2]}:
            return False
        subject = email.policy.default.header_fetch_parse("Subject", mail.get("Subject", ""))
        return bool(re.search(self._config.subject or "", str(subject), re.IGNORECASE))

    def _examine(self, client: IMAPClient) -> None:
        mailbox = self._config.path or "INBOX"
        try:
            validity = client.select_folder(mailbox, readonly=True)[b"UIDVALIDITY"]
        except exceptions.IMAPClientError as error:
            if isinstance(error, exceptions.IMAPClientAbortError) or client.folder_exists(mailbox):
                raise
            raise ConfigError(
                f"{remote.address(self._config)}: the mailbox {mailbox} does not exist. "
                "Correct `source.path`."
            ) from None
        if validity != self._validity:
            self._validity, self._mails = validity, {}

    def _connect(self) -> IMAPClient:
        remote.silence("imapclient")
        config = self._config
        password = remote.secret(config, "password_env") or ""
        tls = config.tls or ("explicit" if config.port == 143 else "implicit")
        context = remote.tls_context(config, self._root)
        client = IMAPClient(
            config.host,
            config.port,
            ssl=tls == "implicit",
            ssl_context=context,
            timeout=config.timeout.total_seconds(),
        )
        client.normalise_times = False
        try:
            if tls == "explicit":
                client.starttls(context)
            # LOGIN carries ASCII only.
            is_ascii = f"{config.username}{password}".isascii()
            (client.login if is_ascii else client.plain_login)(config.username, password)
            self._examine(client)
        except BaseException:
            with suppress(OSError):
                client.shutdown()
            raise
        return client

    def _explain(self, error: BaseException) -> InboxError:
        if isinstance(error, exceptions.CapabilityError):
            return ConfigError(
                f"{remote.address(self._config)}: the server does not offer STARTTLS on this "
                "port. Use `tls: implicit`, usually on port 993."
            )
        # imapclient reports a connection lost during the login as a refusal too.
        lost = isinstance(error.__context__, exceptions.IMAPClientAbortError)
        busy = re.search(r"\[(UNAVAILABLE|INUSE|LIMIT)\]|Too many", str(error))
        if isinstance(error, exceptions.LoginError) and not lost and not busy:
            return remote.refused_login(self._config)
        return remote.network_fault(self._config, error)
