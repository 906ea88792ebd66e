"""Who is looking at which tweet of the queue, so that two reviewers are not handed the same one."""

import threading
import time
from collections.abc import Sequence

_SECONDS = 300
_lock = threading.Lock()
_claims: dict[str, tuple[str, float]] = {}


def take(reviewer: str, ids: Sequence[str]) -> str:
    """The first that nobody else has open or, if they all are, the first."""
    now = time.monotonic()
    with _lock:
        taken = {tweet for other, (tweet, since) in _claims.items() if other != reviewer and now - since < _SECONDS}
        chosen = next((tweet for tweet in ids if tweet not in taken), ids[0])
        _claims[reviewer] = (chosen, now)
    return chosen
