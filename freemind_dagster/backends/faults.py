"""What can go wrong with a request, sorted by what to do about it."""

import json
import re
import time
from email.utils import mktime_tz, parsedate_tz

from freemind_dagster.domain.errors import FreeMindError

_TOO_LONG = re.compile(
    r"context[ _](length|size|window|overflow)|maximum model length|max_model_len|\bn_ctx\b|too many tokens"
    r"|(prompt|input|request|message)s? (is |are )?too (long|large)",
    re.IGNORECASE,
)
_UNKNOWN_MODEL = re.compile(
    r"model\b.{0,200}(not found|does not exist|not loaded)|model_not_found|(unknown|invalid|no such) model"
    r"|no models? loaded",
    re.IGNORECASE,
)


class TooLongError(FreeMindError):
    """The prompt doesn't fit the model's context."""


class RefusedError(FreeMindError):
    """The server answers other requests, but refuses this one."""


class CrashedError(RefusedError):
    """The server answers other requests, but keeps failing on this one."""


class ServerError(FreeMindError):
    """The server answers no request, whatever its text."""

    passing = True
    """Whether it may get better by itself."""
    busy = False
    retry_after = 0.0


class StoppedError(FreeMindError):
    """The client was closed while the request was waiting."""


class Fault(Exception):
    """One exchange that gave no completion. With no status, there was no reply at all."""

    def __init__(self, detail: str, status: int | None = None, retry_after: str | None = None, slow: bool = False):
        super().__init__(detail if status is None else f"HTTP {status}: {detail}")
        self.detail = detail
        self.status = status
        self.slow = slow
        self.retry_after = _seconds(retry_after)

    @property
    def overload(self) -> bool:
        return self.slow or self.status in (408, 429, 503, 504, 529)

    @property
    def passing(self) -> bool:
        """Whether the same request may succeed later."""
        return self.status is None or self.status in (200, 408, 409, 425, 429) or self.status >= 500

    @property
    def too_long(self) -> bool:
        return self.status == 413 or (self.status in (200, 400, 422, 500) and bool(_TOO_LONG.search(self.detail)))

    @property
    def unknown_model(self) -> bool:
        if self.status == 404 and "model" in self.detail.lower():
            return True
        return self.status in (200, 400, 422) and bool(_UNKNOWN_MODEL.search(self.detail))


def server_message(body: str) -> str:
    """The sentence in an error's body, wherever this server puts it."""
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        return body
    for field in ("error", "message", "detail"):
        if isinstance(found, dict) and found.get(field):
            found = found[field]
    return found if isinstance(found, str) else json.dumps(found)


def _seconds(retry_after: str | None) -> float:
    """Retry-After is a number of seconds or a date."""
    if not retry_after:
        return 0
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", retry_after):
        return float(retry_after)
    try:
        date = parsedate_tz(retry_after)
        return max(mktime_tz(date) - time.time(), 0) if date else 0
    except (ValueError, OverflowError):
        return 0
