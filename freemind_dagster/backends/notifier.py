"""Mail, chats and the like, through Apprise. Their addresses are secrets, so no error and no log repeats one."""

import logging
import re
from typing import Literal

import apprise

from freemind_dagster.domain.errors import FreeMindError

Level = Literal["info", "warning", "failure"]

_SECONDS = 20
_STATUS = re.compile(r"\berror=(\d{3})\b")
# Without these, a chat would fetch Apprise's icons from its site.
_ASSET = apprise.AppriseAsset(
    app_id="FreeMind", app_desc="FreeMind", app_url="", image_url_mask="", image_url_logo="", async_mode=False
)

# At lower levels they log each request's path, which is often the token.
for _name in ("apprise", "urllib3.connectionpool"):
    logging.getLogger(_name).setLevel(logging.WARNING)
logging.getLogger("apprise").propagate = False


def service(url: str) -> apprise.Apprise:
    loaded = apprise.Apprise(asset=_ASSET)
    if not loaded.add(url):
        raise FreeMindError("Apprise can't read this address; docs/alerts.md gives its forms.")
    return loaded


def send(url: str, title: str, body: str, level: Level) -> None:
    with service(url).notify(body, title, level, body_format=apprise.NotifyFormat.TEXT, timeout=_SECONDS) as result:
        if not result:
            status = _STATUS.search(" ".join(entry.message for entry in result.logs()))
            raise FreeMindError(
                f"It answered with status {status[1]}." if status else "It can't be reached, or refused the message."
            )
