"""Send one message to one channel. A URL may hold a secret, so no error repeats it."""

import hashlib
import logging
from typing import Any

from inbox_assets.config.settings import Address, Channel
from inbox_assets.errors import ConfigError, TransientError


def identity(channel: Channel) -> str:
    """Stays the same when the list is reordered, or the secret behind a variable is changed."""
    return hashlib.sha256((channel.url_env or channel.url or "").encode()).hexdigest()[:16]


def label(channel: Channel) -> str:
    return channel.url_env or f"{(channel.url or '').partition(':')[0][:20]}://…"


def connect(channel: Channel) -> Any:
    import apprise

    # Its warnings quote URLs and servers' replies.
    logging.getLogger("apprise").propagate = False
    sender = apprise.Apprise(asset=apprise.AppriseAsset(app_id="inbox-assets", async_mode=False))
    if not sender.add(channel.resolve()):
        raise ConfigError(
            f"The alert channel {label(channel)} in inbox.yaml is not a URL that apprise knows. "
            "Write it like slack://, mailto:// or json://."
        )
    return sender


def send(channel: Channel, title: str, body: str, tone: str) -> None:
    """`tone` is `failure`, `warning`, `success` or `info`."""
    if not connect(channel).notify(body, title, notify_type=tone, body_format="text"):
        raise TransientError(f"The alert channel {label(channel)} did not take the message.")


def ping(heartbeat: Address) -> None:
    import http.client
    import urllib.request

    url = heartbeat.resolve()
    if not url.lower().startswith(("http://", "https://")):
        raise ConfigError("`heartbeat` in inbox.yaml must be an http:// or https:// URL.")
    try:
        urllib.request.urlopen(url, timeout=10).close()
    except (OSError, ValueError, http.client.HTTPException) as error:
        cause = getattr(error, "code", type(getattr(error, "reason", error)).__name__)
        raise TransientError(f"The heartbeat's URL did not take the ping ({cause}).") from None
