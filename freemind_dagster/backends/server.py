"""A model server as its callers see it: a request is answered, or fails for a reason that they can act on."""

import random
import time
from collections.abc import Set
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from typing import Protocol, Self

from freemind_dagster.backends.chat import ChatRequest, Completion
from freemind_dagster.backends.connections import Connections
from freemind_dagster.backends.faults import CrashedError, Fault, RefusedError, ServerError, TooLongError
from freemind_dagster.backends.protocols import EXPENDABLE, OPTIONAL, WIRES, Options
from freemind_dagster.backends.throttle import Throttle
from freemind_dagster.backends.usage import Usage
from freemind_dagster.domain.errors import InputError
from freemind_dagster.settings import Settings, split_urls, variable

OLLAMA_URL = "http://127.0.0.1:11434"

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 8.0
LONGEST_RETRY_AFTER = 60
# A request takes the blame when it fails this often, the last time just after its control was answered.
_TRIES, _TRIES_WHEN_TELLING = 7, 3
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
    thinking: str = "auto"
    request_fields: str | None = None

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
            settings.thinking,
            settings.request_fields,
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
        self._options = Options(endpoint.context_tokens, endpoint.thinking, endpoint.request_fields)
        self._connections = Connections(endpoint.url, endpoint.key)
        self._throttle = Throttle(endpoint.concurrency, obeys_retry_after=patient)
        self._heard_at = time.monotonic()
        self._failing_since: float | None = None

    def complete(self, request: ChatRequest) -> Completion:
        """Retries what may pass.

        `TooLongError` and `RefusedError` are about this request alone. After any other `FreeMindError`, no request
        would be answered.
        """
        dropped, vouched = self.dropped, False
        guesses: list[frozenset[str]] = []
        while True:
            try:
                completion = self._persist(request, dropped.union(*guesses))
                break
            except Fault as fault:
                untried = [group for group in EXPENDABLE if not group <= dropped.union(*guesses)]
                if named := _named(fault, dropped):
                    dropped |= {named}
                elif not fault.rejected:
                    raise self._explain(fault, request.model) from None
                elif untried:
                    guesses.append(untried[0])
                elif vouched:
                    raise RefusedError(f"The server refused the request ({fault}).") from None
                elif not (vouched := self._answers_the_control(request, dropped.union(*guesses))):
                    raise self._explain(fault, request.model) from None
        # The error may have passed by itself: a guess stands only if the error comes back without it.
        for guess in guesses[::-1]:
            with suppress(Fault):
                completion = self._persist(request, dropped.union(*guesses) - guess)
                guesses.remove(guess)
        self.dropped |= dropped.union(*guesses)
        return completion

    def models(self) -> list[str] | None:
        """The server's models, or None if it keeps no list where the protocol has it. Tries once."""
        try:
            return self._wire.models(
                self._connections.exchange(self._wire.models_path, None, min(self.endpoint.timeout, 10))
            )
        except Fault as fault:
            if fault.status is None or fault.wrong_key:
                raise self._explain(fault, "") from None
        except (LookupError, TypeError):
            pass
        return None

    def is_ollama(self) -> bool:
        """Whether the address is the /v1 route of an Ollama, which alone gives its version beside it."""
        if not self.endpoint.url.endswith("/v1"):
            return False
        with closing(Connections(self.endpoint.url.removesuffix("/v1"), self.endpoint.key)) as root, suppress(Fault):
            return "version" in root.exchange("/api/version", None, min(self.endpoint.timeout, 10))
        return False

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

    def _persist(self, request: ChatRequest, dropped: Set[str]) -> Completion:
        """Sends until the request is answered, or raises the fault that is not worth another try."""
        from tenacity import RetryCallState, Retrying  # not at the top: `freemind --help` loads this module

        failures, lone_failures, vouched = 0, 0, False

        def worth_another_try(state: RetryCallState) -> bool:
            nonlocal failures, lone_failures, vouched
            fault = state.outcome and state.outcome.exception()
            if not isinstance(fault, Fault):
                return False
            self._throttle.raise_if_stopped()
            if fault.too_long:
                raise TooLongError(f"The prompt is too long for the model ({fault}).")
            if fault.rejected or _named(fault, dropped):
                return False
            # A time-out takes long, and a full context or a refusal is no accident.
            tries = _TRIES_WHEN_TELLING if fault.slow or fault.crowded or not fault.passing else _TRIES
            failures += not fault.busy
            if vouched and (failures >= tries or fault.busy) and not fault.general:
                if not fault.crowded:
                    raise CrashedError(f"The server keeps failing on the request ({fault}).")
                if fault.alone:
                    raise TooLongError(f"The prompt is too long for the model ({fault}).")
            lone_failures += self._failing_since is None and not fault.busy
            waiting = lone_failures < MOST_LONE_FAILURES and self._waits_for(fault)
            # To a busy server the control is more load, so it is the last resort.
            in_doubt = (self._patient and not waiting) if fault.busy else (not waiting or failures >= tries - 1)
            vouched = in_doubt and not fault.general and self._answers_the_control(request, dropped)
            return waiting or vouched

        retrying = Retrying(
            retry=worth_another_try,
            wait=lambda state: min(pause_after(state.attempt_number, self.endpoint.patience), self._patience_left()),
            sleep=self._throttle.sleep,
            reraise=True,
        )
        return retrying(self._send, request, dropped)

    def _waits_for(self, fault: Fault) -> bool:
        if not self._patient or not fault.passing:
            return False
        self._failing_since = self._failing_since or time.monotonic()
        return self._patience_left() > 0 and fault.retry_after <= max(self.endpoint.patience, LONGEST_RETRY_AFTER)

    def _patience_left(self) -> float:
        """It is the server's, not a request's: any answer renews it."""
        since = self._failing_since
        return self.endpoint.patience - (time.monotonic() - since if since else 0)

    def _send(self, request: ChatRequest, dropped: Set[str]) -> Completion:
        body = self._options.added_to(self._wire.body(request, self._options, dropped))
        with self._throttle.turn():
            started, company = time.monotonic(), self._throttle.in_flight
            completion = self._exchange(request, body)
            self._heard_at, self._failing_since = time.monotonic(), None
            latency, company = time.monotonic() - started, max(company, self._throttle.in_flight)
        self.usage.answered(completion, latency)
        # Ollama's /v1 route has no way to refuse a long prompt: it keeps exactly as much as fills the context.
        if completion.prompt_tokens == self.endpoint.context_tokens:
            raise TooLongError("The prompt is too long for the model (the server dropped part of it).")
        return replace(completion, seconds=latency / company)

    def _exchange(self, request: ChatRequest, body: object) -> Completion:
        try:
            reply = self._connections.exchange(self._wire.chat_path, body, self.endpoint.timeout)
        except Fault as fault:
            if not fault.cut:
                raise
            return Completion(request.model, "", "", True, (), 0, request.max_tokens)
        try:
            return self._wire.completion(reply, request)
        except (LookupError, TypeError, AttributeError):
            raise Fault("the reply is not a chat completion", 200) from None

    def _answers_the_control(self, request: ChatRequest, dropped: Set[str]) -> bool:
        try:
            self._send(replace(request, messages=request.control), dropped)
        except Fault:
            return False
        return True

    def _explain(self, fault: Fault, model: str) -> ServerError:
        ollama = self.endpoint.backend == "ollama"
        if fault.wrong_key or fault.status == 403:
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
        elif fault.crowded:
            cause, fix = "has no room in its context", "Lower --concurrency, or start it with a larger context."
        elif fault.overload:
            cause, fix = "stays unavailable", "Check its load and your quota, or raise --patience."
        elif fault.status < 400 or fault.status in (404, 405):
            cause, fix = "doesn't speak this protocol there", f"Check --base-url. {self._wire.address_hint}"
        elif fault.passing:
            cause, fix = "keeps failing", "Look at its log and restart it, then run again."
        else:
            cause, fix = "refuses the requests", "It must offer chat with a JSON schema: update it, or change --model."
            if self.endpoint.request_fields:
                fix = f"Check --request-fields. {fix}"
        error = ServerError(f"The model server at {self.endpoint.url} {cause} ({fault}). {fix}")
        error.passing, error.retry_after = fault.passing, fault.retry_after
        error.busy = fault.busy
        return error


def _named(fault: Fault, dropped: Set[str]) -> str | None:
    """The least useful of the optional parameters that the server objects to. OpenAI may do so with a 403."""
    if not fault.rejected and fault.status != 403:
        return None
    return next((name for name in OPTIONAL if name in fault.detail.lower() and name not in dropped), None)
