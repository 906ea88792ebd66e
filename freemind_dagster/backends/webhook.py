"""Calling the user's webhook."""

from collections.abc import Mapping

import httpx

from freemind_dagster.backends.connections import is_loopback
from freemind_dagster.domain.errors import FreeMindError

_SECONDS = 5


def post(url: str, body: Mapping[str, object], key: str) -> None:
    """The address often holds a secret, so no error repeats it."""
    try:
        with (
            httpx.Client(timeout=_SECONDS, trust_env=not is_loopback(url)) as client,
            # Streamed, so that a reply without end is never read.
            client.stream("POST", url, json=body, headers={"Idempotency-Key": key}) as response,
        ):
            status = response.status_code
    except (httpx.HTTPError, httpx.InvalidURL, ImportError, ValueError, OSError) as error:
        raise FreeMindError(f"The webhook can't be reached ({type(error).__name__}).") from None
    if not 200 <= status < 300:
        raise FreeMindError(f"The webhook answered with status {status}.")
