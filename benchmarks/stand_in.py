"""A scripted LLM for speed benchmarks, and the requests that a run sends it."""

import random
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path

from freemind_dagster.agents.local import LocalLabeller
from freemind_dagster.agents.prompting.team import SCORE, Team
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.labels import FIRST_LABELS
from freemind_dagster.pipeline.steps.labels import question_of
from freemind_dagster.settings import Settings
from tests.support.homes import TestHome
from tests.support.model_server import MODEL, Fail, ScriptedServer
from tests.support.oracle import target_of

SLOTS, LATENCY = 16, 0.25


class StandIn:
    """Each tweet's labels are drawn, once, from the built-in labeller's probabilities.

    It so disagrees with the built-in labeller as often as that one expects, which is what sets the cascade's saving.
    """

    def __init__(self, export: Path, home: Path) -> None:
        self.home = TestHome(home)
        with redirect_stdout(None):
            self.home.load(export)
        texts = "id, full_text, ctx_before, ctx_after, ctx_refs"
        self.rows = self.home.rows(f"SELECT {texts}, label_source FROM tweets_enriched ORDER BY created_at, id")
        labeller, questions = LocalLabeller.load(home), list(map(question_of, self.rows))
        self._labels = {}
        for labels in (FIRST_LABELS, (SCORE,)):
            known = (
                Question(q.id, q.full_text, q.ctx_before, known=self._labels.get(q.full_text, {})) for q in questions
            )
            for question, answers in labeller.answer(known, labels):
                chance = random.Random(question.full_text + labels[0])
                self._labels.setdefault(question.full_text, {}).update(
                    (label, chance.choices(list(answer.probabilities), list(answer.probabilities.values()))[0])
                    for label, answer in answers.items()
                )

    def server(self, latency: float = LATENCY, on_request: Callable[[], None] = lambda: None) -> ScriptedServer:
        def answer(call):
            on_request()
            # A peer asks for the rate limits with an empty request, which is not counted.
            return self._labels.get(target_of(call)) if call.body["messages"] else Fail(400)

        return ScriptedServer(answer, latency=latency, slots=SLOTS)

    def job(self, *, operator_replies: bool) -> dict:
        """For a peer: the very messages and schema that FreeMind sends in fused mode."""
        [agent] = Team(Settings(backend="openai", model=MODEL, mode="fused")).agents
        rows = [row for row in self.rows if operator_replies or row["label_source"] != "rule"]
        return {
            "model": MODEL,
            "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": agent.schema}},
            "rows": [{"id": row["id"], "messages": agent.messages(question_of(row))} for row in rows],
        }


def asked(*servers: ScriptedServer) -> tuple[int, float]:
    """How many requests were answered, and the seconds from the first of them to the last answer."""
    times = [call.at for server in servers for call in server.calls if call.body["messages"]]
    return len(times), max(server.last_answer_at for server in servers) - min(times)


def busy(*servers: ScriptedServer) -> float:
    """The share of the slots' time that was used."""
    requests, seconds = asked(*servers)
    return requests * LATENCY / (SLOTS * len(servers)) / seconds
