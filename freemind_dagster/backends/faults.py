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
# llama.cpp and LM Studio end every request in flight with this, when together they fill the cache that they share.
_CROWDED = re.compile(r"context size has been exceeded", re.IGNORECASE)
# LM Studio answers 400 while it swaps models, Gemini to a wrong key, and OpenAI to an answer that it cut.
_SWAPPING = re.compile(r"model (is |was |has )?(unloaded|reloaded|crashed)", re.IGNORECASE)
_WRONG_KEY = re.compile(
    r"(valid|incorrect|missing) api[ _-]?key|api[ _-]?key[ _](is )?(not valid|invalid|expired)", re.I
)
_CUT = re.compile(r"could not finish the message", re.IGNORECASE)
_RETRY_DELAY = re.compile(r'"retryDelay"\s*:\s*"([0-9.]+)s"')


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
        self.alone = False
        """Whether no other request was in flight meanwhile."""

    @property
    def crowded(self) -> bool:
        return bool(_CROWDED.search(self.detail))

    @property
    def busy(self) -> bool:
        """Whether the request was turned away for the server's load, which says nothing against it."""
        return self.status in (429, 503, 529) or (self.crowded and not self.alone)

    @property
    def overload(self) -> bool:
        return self.busy or self.slow or self.status in (408, 504)

    @property
    def passing(self) -> bool:
        """Whether the same request may succeed later."""
        if self.unknown_model:
            return False
        if self.status is None or self.status in (200, 408, 409, 425, 429) or self.status >= 500:
            return True
        return self.crowded or bool(_SWAPPING.search(self.detail))

    @property
    def general(self) -> bool:
        """Whether it is known not to depend on the request's text."""
        if self.status is None:
            return "Too many open files" in self.detail
        return self.wrong_key or self.unknown_model or self.status in (404, 405, 429, 529) or self.retry_after > 0

    @property
    def rejected(self) -> bool:
        """Whether the server objects to something in the request: a parameter, or the text."""
        return self.status in (400, 422) and not self.passing and not self.general

    @property
    def wrong_key(self) -> bool:
        return self.status == 401 or (self.status in (400, 403) and bool(_WRONG_KEY.search(self.detail)))

    @property
    def cut(self) -> bool:
        return self.status == 400 and bool(_CUT.search(self.detail))

    @property
    def too_long(self) -> bool:
        said = self.status in (200, 400, 422, 500) and bool(_TOO_LONG.search(self.detail))
        return self.status == 413 or (said and not self.crowded)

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
    if isinstance(found, list) and found:  # Gemini's errors come in an array
        found = found[0]
    for field in ("error", "message", "detail"):
        if isinstance(found, dict) and found.get(field):
            found = found[field]
    return found if isinstance(found, str) else json.dumps(found)


def retry_delay(body: str) -> str | None:
    """Gemini gives its Retry-After in the body, as a `google.rpc.RetryInfo`."""
    found = _RETRY_DELAY.search(body)
    return found[1] if found else None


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
