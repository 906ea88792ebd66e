"""A model server as its callers see it: a request is answered, or fails for a reason that they can act on."""

import random
import time
from dataclasses import dataclass, field, replace
from typing import Protocol, Self

from freemind_dagster.backends.chat import ChatRequest, Completion
from freemind_dagster.backends.connections import Connections
from freemind_dagster.backends.faults import CrashedError, Fault, RefusedError, ServerError, TooLongError
from freemind_dagster.backends.protocols import EXPENDABLE, OPTIONAL, WIRES
from freemind_dagster.backends.throttle import Throttle
from freemind_dagster.backends.usage import Usage
from freemind_dagster.domain.errors import InputError
from freemind_dagster.settings import Settings, split_urls, variable

OLLAMA_URL = "http://127.0.0.1:11434"

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 8.0
LONGEST_RETRY_AFTER = 60
_TRIES_BEFORE_SUSPICION = 6  # then a request that keeps failing is compared with a trivial one
MOST_LONE_FAILURES = 20  # of one request, while the server answers others


@dataclass(frozen=True)
class Endpoint:
    """Where a server is, and how hard to press it."""

    backend: str
    url: str
    """Several are separated by commas. It is empty when a cluster's workers are left to name their own."""
    key: str | None = field(repr=False)
    concurrency: int
    context_tokens: int
    timeout: float
    patience: float

    @classmethod
    def of(cls, settings: Settings, *, url_needed: bool = True) -> Self:
        if settings.backend not in WIRES:
            raise InputError("This needs a model server. Pass --backend ollama or --backend openai.")
        url = settings.base_url or (OLLAMA_URL if settings.backend == "ollama" else None)
        if not url and url_needed:
            raise InputError(f"Give the server's address with --base-url. {WIRES[settings.backend].address_hint}")
        return cls(
            settings.backend,
            url or "",
            key_of(settings),
            settings.concurrency,
            settings.context_tokens,
            settings.timeout,
            settings.patience,
        )

    def each(self) -> list[Self]:
        return [replace(self, url=url) for url in split_urls(self.url)]


def key_of(settings: Settings) -> str | None:
    key = settings.api_key.get_secret_value().strip() if settings.api_key else None
    if key and not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable('api_key')} holds a line break or a character outside ASCII. Copy it again.")
    return key


def pause_after(failures: int, patience: float) -> float:
    longest: float = min(_FIRST_PAUSE * 2 ** min(failures - 1, 10), _LONGEST_PAUSE, patience / 8)
    return longest * random.uniform(0.5, 1)


class Server(Protocol):
    """What answers requests: one `ModelServer`, whose methods say more, or several."""

    usage: Usage

    @property
    def concurrency(self) -> int:
        """How many requests keep it busy."""

    def complete(self, request: ChatRequest) -> Completion: ...

    def watch(self) -> None: ...

    def redact(self, text: str) -> str: ...

    def close(self) -> None: ...


class ModelServer:
    """Any number of threads may call `complete`; `Endpoint.concurrency` of them are in flight at most.

    One that is not `patient` doesn't wait for its server to get better, as its caller has others to turn to.
    """

    def __init__(self, endpoint: Endpoint, usage: Usage, *, patient: bool = True) -> None:
        self.endpoint, self.concurrency, self._patient = endpoint, endpoint.concurrency, patient
        self.dropped: frozenset[str] = frozenset()
        """The optional parameters that this server turned out to reject."""
        self.usage = usage
        self._wire = WIRES[endpoint.backend]
        self._connections = Connections(endpoint.url, endpoint.key)
        self._throttle = Throttle(endpoint.concurrency, obeys_retry_after=patient)
        self._heard_at = time.monotonic()
        self._failing_since: float | None = None

    def complete(self, request: ChatRequest) -> Completion:
        """Retries what may pass.

        `TooLongError` and `RefusedError` are about this request alone. After any other `FreeMindError`, no request
        would be answered.
        """
        dropped = set(self.dropped)
        while True:
            try:
                completion = self._persist(request, dropped)
            except Fault as fault:
                if fault.status not in (400, 422):
                    raise self._explain(fault, request.model) from None
                if suspect := _suspect(fault, dropped):
                    dropped.add(suspect)
                elif self._answers_a_trifle(request, dropped):
                    raise RefusedError(f"The server refused the request ({fault}).") from None
                else:
                    raise self._explain(fault, request.model) from None
            else:
                # Only now is it known that the parameters were the cause.
                self.dropped |= dropped
                return completion

    def models(self) -> list[str] | None:
        """The server's models, or None if it keeps no list where the protocol has it. Tries once."""
        try:
            return self._wire.models(
                self._connections.exchange(self._wire.models_path, None, min(self.endpoint.timeout, 10))
            )
        except Fault as fault:
            if fault.status in (None, 401):
                raise self._explain(fault, "") from None
        except (LookupError, TypeError):
            pass
        return None

    def watch(self) -> None:
        """Call while waiting for answers: it tells a frozen server from a slow one, long before the time-out."""
        heard_at, patience = self._heard_at, self.endpoint.patience
        if not self._throttle.in_flight or time.monotonic() - heard_at < max(patience / 3, 1):
            return
        try:
            self._connections.exchange(self._wire.models_path, None, max(patience, 1))
        except Fault as fault:
            if fault.slow and self._heard_at == heard_at:
                raise ServerError(
                    f"The model server at {self.endpoint.url} takes connections but answers nothing, not even with its "
                    "list of models. Restart it, or raise --patience if it is only busy."
                ) from None
        self._heard_at = time.monotonic()

    def redact(self, text: str) -> str:
        return self._connections.redact(text)

    def close(self) -> None:
        """Ends every waiting `complete` with `StoppedError`."""
        self._throttle.stop()
        self._connections.close()

    def _persist(self, request: ChatRequest, dropped: set[str]) -> Completion:
        """Sends until the request is answered, or raises the fault that is not worth another try."""
        from tenacity import RetryCallState, Retrying  # not at the top: `freemind --help` loads this module

        lone_failures, suspected = 0, False

        def worth_another_try(state: RetryCallState) -> bool:
            nonlocal lone_failures, suspected
            fault = state.outcome and state.outcome.exception()
            if not isinstance(fault, Fault):
                return False
            self._throttle.raise_if_stopped()
            if fault.too_long:
                raise TooLongError(f"The prompt is too long for the model ({fault}).")
            if fault.unknown_model or not fault.passing:
                return False
            if fault.status == 500 and suspected:
                raise CrashedError(f"The server keeps failing on the request ({fault}).")
            if fault.status == 500 and state.attempt_number % _TRIES_BEFORE_SUSPICION == 0:
                suspected = self._answers_a_trifle(request, dropped)
            # A 500 is tried again even so, until it is known whether the server or the request is at fault.
            undecided = fault.status == 500 and (state.attempt_number < _TRIES_BEFORE_SUSPICION or suspected)
            if not self._patient and not undecided:
                return False
            # Being turned away by a busy server says nothing against this request.
            lone_failures += self._failing_since is None and (fault.slow or not fault.overload)
            if lone_failures == MOST_LONE_FAILURES:
                return False
            self._failing_since = self._failing_since or time.monotonic()
            return fault.retry_after <= max(self.endpoint.patience, LONGEST_RETRY_AFTER)

        retrying = Retrying(
            retry=worth_another_try,
            wait=lambda state: min(pause_after(state.attempt_number, self.endpoint.patience), self._patience_left()),
            stop=lambda _: self._patience_left() <= 0,
            sleep=self._throttle.sleep,
            reraise=True,
        )
        return retrying(self._send, request, dropped)

    def _patience_left(self) -> float:
        """It is the server's, not a request's: any answer renews it."""
        since = self._failing_since
        return self.endpoint.patience - (time.monotonic() - since if since else 0)

    def _send(self, request: ChatRequest, dropped: set[str]) -> Completion:
        body = self._wire.body(request, self.endpoint.context_tokens, dropped)
        with self._throttle.turn():
            started, company = time.monotonic(), self._throttle.in_flight
            reply = self._connections.exchange(self._wire.chat_path, body, self.endpoint.timeout)
            try:
                completion = self._wire.completion(reply, request)
            except (LookupError, TypeError, AttributeError):
                raise Fault("the reply is not a chat completion", 200) from None
            self._heard_at, self._failing_since = time.monotonic(), None
            latency, company = time.monotonic() - started, max(company, self._throttle.in_flight)
        self.usage.answered(completion, latency)
        # Ollama's /v1 route has no way to refuse a long prompt: it keeps exactly as much as fills the context.
        if completion.prompt_tokens == self.endpoint.context_tokens:
            raise TooLongError("The prompt is too long for the model (the server dropped part of it).")
        return replace(completion, seconds=latency / company)

    def _answers_a_trifle(self, request: ChatRequest, dropped: set[str]) -> bool:
        """Whether the same request is answered once its text is taken out, which puts the blame on that text."""
        try:
            self._send(replace(request, messages=[{"role": "user", "content": "Réponds en JSON."}]), dropped)
        except Fault:
            return False
        return True

    def _explain(self, fault: Fault, model: str) -> ServerError:
        ollama = self.endpoint.backend == "ollama"
        if fault.status in (401, 403):
            cause = "rejects the key" if self.endpoint.key else "wants a key"
            fix = f"Set {variable('api_key')} to a key that it accepts."
        elif fault.unknown_model:
            cause = f"has no model named {model}"
            fix = f"Get it with `ollama pull {model}`, or pass" if ollama else "Pass"
            fix += " --model with a name that `freemind doctor` lists."
        elif fault.slow:
            cause, fix = "is too slow", "Raise --timeout, lower --concurrency, or restart the server."
        elif fault.status is None:
            cause, fix = "can't be reached", f"Start it{' with `ollama serve`' if ollama else ''}, or check --base-url."
        elif fault.retry_after > LONGEST_RETRY_AFTER:
            cause, fix = f"asks to wait {fault.retry_after:.0f} s", "Run again later, or raise --patience above that."
        elif fault.overload:
            cause, fix = "stays unavailable", "Check its load and your quota, or raise --patience."
        elif fault.status < 400 or fault.status in (404, 405):
            cause, fix = "doesn't speak this protocol there", f"Check --base-url. {self._wire.address_hint}"
        elif fault.passing:
            cause, fix = "keeps failing", "Look at its log and restart it, then run again."
        else:
            cause, fix = "refuses the requests", "It must offer chat with a JSON schema: update it, or change --model."
        error = ServerError(f"The model server at {self.endpoint.url} {cause} ({fault}). {fix}")
        error.passing, error.retry_after = fault.passing and not fault.unknown_model, fault.retry_after
        error.busy = fault.overload and not fault.slow
        return error


def _suspect(fault: Fault, dropped: set[str]) -> str | None:
    """The optional parameter to try without: the one that the server names, else the least useful."""
    if fault.unknown_model:
        return None
    named = [name for name in OPTIONAL if name in fault.detail.lower()]
    return next((name for name in (*named, *EXPENDABLE) if name not in dropped), None)
