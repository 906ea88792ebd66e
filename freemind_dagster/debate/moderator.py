"""Opening a debate, and conducting it until it needs a person."""

import hashlib
import json
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from filelock import FileLock, Timeout

from freemind_dagster.backends.faults import StoppedError
from freemind_dagster.backends.pool import open_server
from freemind_dagster.backends.server import Endpoint, Server
from freemind_dagster.backends.usage import Usage
from freemind_dagster.debate import entries as e
from freemind_dagster.debate import record, steps
from freemind_dagster.debate.experts import evidence, prompts, reputation
from freemind_dagster.debate.experts.asking import Budget, Request
from freemind_dagster.debate.experts.panel import Panel, load_panel
from freemind_dagster.debate.transcript import Transcript
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.rules.dossier import Dossier, load_dossier
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import events, reviews

POLL_SECONDS = 0.1
_LOCK_SECONDS = 2

Servers = dict[Endpoint, Server]


class Conducted(FreeMindError):
    """Another process or thread is conducting this debate."""


def _lock(home: Home, debate_id: str) -> FileLock:
    return FileLock(home.state / "debates" / f"{debate_id}.lock")


def is_conducted(home: Home, debate_id: str) -> bool:
    try:
        with _lock(home, debate_id).acquire(blocking=False):
            return False
    except Timeout:
        return True


@contextmanager
def conducting(home: Home, debate_id: str) -> Iterator[None]:
    """Be the only one to send this debate's requests. A killed holder frees the lock."""
    with ExitStack() as stack:
        try:
            stack.enter_context(_lock(home, debate_id).acquire(timeout=_LOCK_SECONDS))
        except Timeout:
            raise Conducted(
                "This debate is under way in another process. Read it with --replay, or end it with --stop."
            ) from None
        yield


@dataclass(frozen=True)
class Moderator:
    settings: Settings
    home: Home
    panel: Panel
    budget: Budget | None = None
    watch: Callable[[Transcript], None] = lambda transcript: None
    """Called often, with the debate so far."""

    @classmethod
    def of(cls, settings: Settings, home: Home) -> "Moderator":
        return cls(settings, home, load_panel(settings))

    def setup(self, dossier: Dossier, strategy: e.Strategy) -> str:
        seats = [(seat.endpoint.backend, seat.model, seat.temperature) for seat in self.panel.values()]
        shown = [dossier.row[name] for name in ("id", "full_text", "ctx_before", "ctx_after", "ctx_refs")]
        described = json.dumps([seats, prompts.texts(), shown, strategy, self.settings.debate_rounds])
        return hashlib.sha256(described.encode()).hexdigest()

    def open(
        self, tweet_id: str, strategy: e.Strategy = "debate", origin: e.Origin = "person", *, replace: bool = True
    ) -> str:
        """Gathers the evidence, and returns the debate's id.

        It stops the tweet's unfinished debate, if any. Without `replace`, it returns that one's id and opens none.
        """
        journal = self.home.journal
        dossier = load_dossier(self.home, self.settings.accounts, tweet_id)
        found = evidence.gather(self.home, dossier, self.settings.branding)
        opened = e.Opened(
            tweet_id=tweet_id,
            author=dossier.row["screen_name"] or "?",
            labels=dossier.labels,
            facts=dossier.facts,
            flags=dossier.row["flags"] or [],
            sources=found.sources,
            unread_files=found.unread_files,
            tweets=found.tweets,
            strategy=strategy,
            most_rounds=1 if strategy == "vote" else self.settings.debate_rounds,
            origin=origin,
            setup=self.setup(dossier, strategy),
            last_review=reviews.last_id(journal),
        )
        debate_id = f"d{secrets.token_hex(5)}"
        with events.log(journal, exclusive=True) as log:
            for earlier in record.unfinished(log, tweet_id) if origin != "comparison" else ():
                if not replace:
                    return earlier.id
                record.write(log, earlier, e.Stopped(reviewer="un nouveau débat"))
            record.write(log, Transcript(debate_id, ()), opened)
        return debate_id

    def advance(self, debate_id: str) -> Transcript:
        """Until the debate waits for a person, ends or is stopped. To be called while `conducting`."""
        journal = self.home.journal
        servers: Servers = {}
        try:
            while (transcript := self._look(record.load(journal, debate_id))).state in ("running", "interrupted"):
                last = transcript.entries[-1]
                if transcript.state == "interrupted":
                    record.add(journal, debate_id, e.Resumed(), after=last)
                elif needed := steps.requests(transcript):
                    self._ask(transcript, needed, servers)
                else:
                    concluded = steps.conclusion(transcript, lambda debate: reputation.weights(journal, debate))
                    record.add(journal, debate_id, concluded, after=last)
        except FreeMindError as error:
            with suppress(FreeMindError):  # the journal itself may be the cause
                record.add(journal, debate_id, e.Interrupted(cause=str(error)))
            raise
        finally:
            _close(servers)
        return transcript

    def attend(self, debate_id: str, listen: Callable[[Transcript], bool] | None = None) -> Transcript:
        """Conducts the debate and waits for a person's decisions, until it ends or is left in the review queue.

        `listen` is called again and again while a verdict waits. It returns False once nobody will answer there.
        """
        journal, ignored = self.home.journal, False
        while (transcript := self.advance(debate_id)).state == "waiting":
            last = transcript.entries[-1]
            # The round that a silence asked for is not followed by a second wait.
            ignored = ignored and transcript.was_ignored
            deadline = time.monotonic() + (0 if ignored else self.settings.debate_silence_seconds)
            present = True
            while present and time.monotonic() < deadline and record.refreshed(journal, transcript) == transcript:
                present = listen(transcript) if listen else True
                time.sleep(POLL_SECONDS)
            if present and transcript.has_round_left and not transcript.was_ignored:
                record.add(journal, debate_id, e.Silence(), after=last)
                ignored = True
            elif not isinstance(last, e.Parked):
                record.add(journal, debate_id, e.Parked(), after=last)
            if isinstance((transcript := record.load(journal, debate_id)).entries[-1], e.Parked):
                return self._look(transcript)
        return transcript

    def attend_in_background(self, debate_id: str) -> None:
        """Unless somebody else does already. It ends with this process, and can then be resumed."""

        def run() -> None:
            with suppress(FreeMindError), conducting(self.home, debate_id):  # the transcript has the error
                self.attend(debate_id)

        threading.Thread(target=run, name=f"debate-{debate_id}", daemon=True).start()

    def _look(self, transcript: Transcript) -> Transcript:
        self.watch(transcript)
        return transcript

    def _ask(self, transcript: Transcript, needed: list[tuple[e.SeatKey, e.Task]], servers: Servers) -> None:
        """Each answer is in the journal as soon as it comes, whatever becomes of the others."""
        journal, seen = self.home.journal, transcript
        for endpoint in {seat.endpoint for seat in self.panel.values()} - servers.keys():
            servers[endpoint] = open_server(endpoint, Usage())
        requests = [
            Request(transcript, key, task, self.panel[key], servers[self.panel[key].endpoint], self.settings.branding)
            for key, task in needed
        ]

        def ask(request: Request) -> None:
            with suppress(StoppedError):
                record.add(journal, transcript.id, request.ask(self.settings.answer_tokens, self.budget))

        with ThreadPoolExecutor(len(requests)) as pool:
            futures = [pool.submit(ask, request) for request in requests]
            try:
                while seen.state != "stopped" and wait(futures, POLL_SECONDS).not_done:
                    for server in servers.values():
                        server.watch()
                    seen = self._look(record.refreshed(journal, seen))
            finally:
                if not all(future.done() for future in futures):
                    _close(servers)  # cuts the requests that the pool would wait for
        for future in futures:
            future.result()


def _close(servers: Servers) -> None:
    while servers:
        servers.popitem()[1].close()
