"""The `source` section: where a feed's files arrive."""

from datetime import timedelta
from typing import Literal

from inbox_assets.config.base import Duration, Section


class SourceConfig(Section):
    type: Literal["folder", "sftp", "ftp", "ftps", "s3", "smb", "imap"] = "folder"
    path: str | None = None
    after: Literal["move", "leave"] | None = None

    host: str | None = None
    port: int | None = None
    username: str | None = None
    password_env: str | None = None
    timeout: Duration = timedelta(seconds=30)

    known_hosts: str | None = None
    private_key: str | None = None
    passphrase_env: str | None = None
    profile: str | None = None

    @property
    def moves(self) -> bool:
        """Whether a claim takes the file out of the inbox."""
        if self.after:
            return self.after == "move"
        return self.type == "folder" or self.profile is not None
