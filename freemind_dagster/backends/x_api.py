"""X's API v2: the recent search, and posts by id."""

import re
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any, Self

import httpx
from pydantic import AliasChoices, AliasPath, AwareDatetime, BaseModel, Field

from freemind_dagster.backends.connections import is_loopback
from freemind_dagster.backends.faults import Fault, server_message
from freemind_dagster.backends.server import pause_after
from freemind_dagster.domain.errors import FreeMindError, InputError
from freemind_dagster.domain.feed import Reads, Stop, StopKind
from freemind_dagster.domain.progress import Say, duration
from freemind_dagster.settings import Settings, variable

# X has renamed "tweet" to "post" in its specification, but not in its guides. This is the spelling that is known to
# work; answers are read in both. Referenced posts are not expanded: each would be billed again with every reply.
_WHOLE_POSTS = {
    "tweet.fields": "created_at,author_id,note_tweet,referenced_tweets,public_metrics",
    "expansions": "author_id",
}
_HISTORY = ("edit_history_tweet_ids", "edit_history_post_ids")
_TOKEN = variable("x_bearer_token")
_QUERY_CHARS = 512
_SECONDS = 15
_DETAIL_CHARS = 300
_GONE = re.compile(r"(resource-not-found|not-authorized-for-resource|resource-unavailable)$")

Id = Annotated[str, Field(pattern=r"^[0-9]{1,19}$")]


class _Reference(BaseModel):
    id: Id


class Post(BaseModel):
    """What a poll needs of a post. The rest is `ingest`'s to read."""

    id: Id
    created_at: AwareDatetime | None = None
    references: list[_Reference] = Field([], validation_alias=AliasChoices("referenced_tweets", "referenced_posts"))
    versions: list[Id] = Field([], validation_alias=AliasChoices(*_HISTORY))
    """Oldest first."""


class _Problem(BaseModel):
    type: str = ""
    resource_id: str | None = None
    value: Any = None


class _Meta(BaseModel):
    next_token: str | None = None


class _Includes(BaseModel):
    users: list[dict[str, Any]] = []


class Page(BaseModel):
    posts: list[Post] = Field([], validation_alias=AliasPath("data"))
    records: list[dict[str, Any]] = Field([], validation_alias=AliasPath("data"))
    """The same posts, as they came."""
    includes: _Includes = _Includes()
    errors: list[_Problem] = []
    meta: _Meta | None = None

    @property
    def reads(self) -> Reads:
        return Reads(len(self.posts), len(self.includes.users))

    @property
    def next_token(self) -> str | None:
        return self.meta.next_token if self.meta else None

    @property
    def gone(self) -> set[str]:
        """What X says is deleted, protected or suspended. An id that is only absent may be a fault of X's."""
        return {str(error.resource_id or error.value) for error in self.errors if _GONE.search(error.type)}

    def only(self, ids: Iterable[str]) -> dict[str, Any]:
        """The answer with these posts and their authors, and nothing of anybody else.

        With no edit history: given one, the reader would take an edit for a duplicate of the text that it replaces.
        """
        wanted = set(ids)
        data = [
            {name: value for name, value in record.items() if name not in _HISTORY}
            for record in self.records
            if record["id"] in wanted
        ]
        authors = [record.get("author_id") for record in data]
        users = [user for user in self.includes.users if user.get("id") in authors]
        return {"data": data, "includes": {"users": users}, "meta": {"result_count": len(data)}}


class Stopped(FreeMindError):
    """No more can be read for now."""

    def __init__(self, kind: StopKind, message: str, until: datetime | None = None) -> None:
        super().__init__(message)
        self.stop = Stop(kind=kind, message=message, until=until)


class BadRequest(Stopped):
    def __init__(self, detail: str) -> None:
        super().__init__("refused", f"X refuses the request ({detail}). Check x_query.")
        self.detail = detail


def _rate_limit(reset: datetime) -> Stopped:
    message = f"X's rate limit is reached until {reset:%H:%M:%S} UTC. The first poll after that goes on from here."
    return Stopped("rate_limit", message, reset)


def query_of(settings: Settings) -> str:
    """A post to, from or about any of the accounts, unless the settings have a query."""
    if settings.x_query:
        return settings.x_query
    accounts = sorted(settings.accounts.operator | settings.accounts.incident)
    query = (
        "(" + " OR ".join(f"{operator}{account}" for account in accounts for operator in ("@", "to:", "from:")) + ")"
    )
    if not accounts:
        raise InputError("There is nothing to search X for. Set operator_accounts, or x_query.")
    if len(query) > _QUERY_CHARS:
        raise InputError(
            f"A search for these {len(accounts)} accounts takes {len(query)} characters, and X allows {_QUERY_CHARS}. "
            "Set x_query to a shorter one."
        )
    return query


def token_of(settings: Settings) -> str:
    token = settings.x_bearer_token.get_secret_value().strip() if settings.x_bearer_token else ""
    if not token:
        raise InputError(f"Set {_TOKEN} to your X app's bearer token, to fetch tweets.")
    if not re.fullmatch(r"[!-~]+", token):  # httpx would quote it in its own error
        raise InputError(f"{_TOKEN} holds a space or an accent. Give the token alone, without the word Bearer.")
    return token


class Client:
    """Each call returns a page or raises `Stopped`, after trying again for `patience` seconds if that may help."""

    def __init__(self, settings: Settings, say: Say, patience: float) -> None:
        self._url, self._token, self._query = settings.x_base_url, token_of(settings), query_of(settings)
        self._say, self._patience = say, patience
        try:
            self._http = httpx.Client(
                base_url=self._url,
                headers={"Authorization": f"Bearer {self._token}"},
                timeout=_SECONDS,
                trust_env=not is_loopback(self._url),
            )
        except (ImportError, ValueError, OSError, httpx.InvalidURL) as error:
            raise InputError(
                f"No connection to {self._url} can be set up ({type(error).__name__}). "
                "Check x_base_url, and the HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE variables."
            ) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def search(self, most: int, after_id: str | None, before_id: str | None, token: str | None) -> Page:
        bounds = {"since_id": after_id, "until_id": before_id, "next_token": token}
        given = {name: value for name, value in bounds.items() if value}
        return self._get(
            "/2/tweets/search/recent", {"query": self._query, "max_results": most, **given, **_WHOLE_POSTS}
        )

    def look_up(self, ids: Sequence[str], *, whole: bool = True) -> Page:
        """Unless `whole`, with no author, which X would bill."""
        return self._get("/2/tweets", {"ids": ",".join(ids), **(_WHOLE_POSTS if whole else {})})

    def wait_until(self, reset: datetime) -> None:
        """For a rate limit that an earlier poll met."""
        if (seconds := reset.timestamp() - time.time()) > self._patience:
            raise _rate_limit(reset)
        time.sleep(max(seconds, 0))

    def _get(self, path: str, parameters: dict[str, Any]) -> Page:
        started, failures = time.monotonic(), 0
        while True:
            try:
                return self._exchange(path, parameters)
            except Fault as fault:
                failures += 1
                pause = max(fault.retry_after, pause_after(failures, self._patience))
                if time.monotonic() + pause >= started + self._patience:
                    raise self._given_up(fault) from None
                if failures == 1:
                    self._say(f"X did not serve a request ({fault}). Trying again in {duration(max(pause, 1))}.")
                time.sleep(pause)

    def _given_up(self, fault: Fault) -> Stopped:
        if fault.status != 429:
            return Stopped("down", f"X does not answer at {self._url} ({fault}). The next poll goes on from here.")
        return _rate_limit(datetime.fromtimestamp(time.time() + fault.retry_after, UTC))

    def _exchange(self, path: str, parameters: dict[str, Any]) -> Page:
        """Raises `Fault` only for what may pass."""
        try:
            response = self._http.get(path, params=parameters)
        except httpx.RequestError as error:
            raise Fault(type(error).__name__, slow=isinstance(error, httpx.TimeoutException)) from None
        status = response.status_code
        if status == 200:
            with suppress(ValueError):
                page = Page.model_validate(response.json())
                # Any other answer must not pass for "nothing new".
                if page.posts or page.meta or page.gone:
                    return page
            raise Fault("the answer is not a page of posts", status)
        detail = self._detail(response)
        if status in (401, 403):
            raise Stopped("refused", f"X refuses the token ({detail}). Check {_TOKEN}, and what your app may read.")
        if status == 402 or (status == 429 and "usage-capped" in response.text):
            raise Stopped(
                "refused",
                f"Your quota or your credit at X is spent ({detail}). Waiting for the rate limit won't help: "
                "see your app's usage and billing in X's developer console.",
            )
        if status == 400:
            raise BadRequest(detail)
        fault = Fault(detail.partition(": ")[2], status, response.headers.get("Retry-After"))
        if not fault.passing:
            raise Stopped("refused", f"{self._url} does not answer as X's API does ({detail}). Check x_base_url.")
        if status == 429 and (reset := response.headers.get("x-rate-limit-reset", "")).isdecimal():
            fault.retry_after = min(max(int(reset) - time.time(), 0), 86_400)
        raise fault

    def _detail(self, response: httpx.Response) -> str:
        """An error's body is {title, detail, type}, or {errors: [...]}, or both."""
        messages = []
        with suppress(ValueError, LookupError, TypeError):
            messages = [str(error["message"]) for error in response.json()["errors"]]
        text = " ".join((" ".join(messages) or server_message(response.text)).replace(self._token, "[token]").split())
        return f"HTTP {response.status_code}: {text[:_DETAIL_CHARS].rstrip('.') or response.reason_phrase}"
