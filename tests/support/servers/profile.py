"""A delivery profile for a site, with its keys and its JSON Schema beside it."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from tests.support.servers.site import DiskSite

SCHEMA = {
    "type": "object",
    "required": ["id"],
    "properties": {"id": {"type": "integer"}, "amount": {"type": "number", "multipleOf": 0.01}},
}
GOOD = b'{"id": 1}'


@dataclass
class Partner:
    site: DiskSite
    directory: Path

    def __post_init__(self):
        self.directory.mkdir(exist_ok=True)
        (self.site.directory / "inbox").mkdir()
        shutil.copy(self.site.keys["private_key"], self.directory / "key")
        shutil.copy(self.site.keys["known_hosts"], self.directory / "known_hosts")
        (self.directory / "schema.json").write_text(json.dumps(SCHEMA))

    def profile(self, **changes):
        """Writes the profile. A key set to None is left out."""
        keys, base = self.site.keys, self.site.keys["path"]
        profile = {
            "format": "sftp",
            "version": 3,
            **{key: keys[key] for key in ("host", "port", "username")},
            "knownHosts": "known_hosts",
            "privateKey": "key",
            "remoteDirectory": f"{base}/inbox",
            "filePattern": r"delivery-.*\.json",
            "companionPattern": r"delivery-.*\.meta\.json",
            "deliveryIdPattern": r"delivery-(?<deliveryId>[^.]+)\..*",
            "claimRemoteDirectory": f"{base}/claim",
            "archiveRemoteDirectory": f"{base}/archive",
            "quarantineRemoteDirectory": f"{base}/quarantine",
            "contentFormat": "json",
            "contentProfile": "schema.json",
            "stabilityDelaySeconds": 0,
            "retryDelaySeconds": 0,
        } | changes
        path = self.directory / "profile.json"
        path.write_text(json.dumps({k: v for k, v in profile.items() if v is not None}))
        return path

    def send(self, name="A-17", primary=GOOD, companion=GOOD, into="inbox"):
        for ending, content in ((".json", primary), (".meta.json", companion)):
            if content is not None:
                self.site.put(f"{into}/delivery-{name}{ending}", content)

    def places(self):
        """The directory of each file on the server."""
        return [path.partition("/")[0] for path in self.site.files()]
