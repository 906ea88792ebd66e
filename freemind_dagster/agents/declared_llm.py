"""The LLM agent of the labels declared with `by = "llm"`: one request a tweet, for all those that it lacks."""

import json
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, cast, runtime_checkable

from freemind_dagster.agents.prompting.prompts import load_prompts
from freemind_dagster.agents.prompting.team import Agent, Task, shaping
from freemind_dagster.agents.prompting.terms import Term
from freemind_dagster.domain.answers import Answer, Question
from freemind_dagster.domain.brief import digest
from freemind_dagster.domain.declarations import Declaration
from freemind_dagster.domain.labels import Label
from freemind_dagster.settings import Settings

_EXAMPLES_SHOWN = 3

Answered = tuple[Question, Mapping[str, Answer]]


@runtime_checkable
class AsksDeclared(Protocol):
    """A labeller that has a model server."""

    @property
    def declared_by(self) -> str:
        """Back end and model. Answers stored under another name are kept unless relabelling."""

    def answer_declared(
        self, questions: Iterable[Question], labels: Sequence[Declaration]
    ) -> Generator[Answered, None, None]:
        """As `Labeller.answer`."""


def paid_as(label: Declaration) -> str:
    """What its paid answers are kept under. It holds no name, so that a renaming costs nothing."""
    values = [[value.means, value.examples[:_EXAMPLES_SHOWN]] for value in label.answers]
    return f"declared-{digest([label.question, values])[:12]}"


def model_of(settings: Settings) -> str:
    """With a model for each agent and no other, it is that of the closest question."""
    return settings.model or settings.model_for("type_probleme") or ""


@dataclass(frozen=True)
class Lone:
    """A team of one."""

    agent: Agent

    def next_tasks(self, question: Question, labels: Sequence[Label], answers: Mapping[Label, Answer]) -> list[Task]:
        return [] if answers else [Task(self.agent, question, True)]

    def result(
        self, question: Question, labels: Sequence[Label], answers: Mapping[Label, Answer]
    ) -> dict[Label, Answer]:
        return dict(answers)


def agent_for(settings: Settings, labels: Sequence[Declaration]) -> Agent:
    prompts = load_prompts(settings.prompts, settings.branding)
    tweet = (prompts.blocks.get("tweet") or load_prompts().blocks["tweet"]).replace("{{examples}}", "")
    form = json.dumps({label.name: "…" for label in labels}, ensure_ascii=False)
    # The tweet comes last, so that a server reads the rest once for all.
    template = "\n\n".join([*map(_asking, labels), f"Réponds par {form}.", tweet])
    names = {label.name: tuple(value.name for value in label.answers) for label in labels}
    terms = tuple(Term(cast(Label, name), name, values, values) for name, values in names.items())
    return Agent("declared", terms, settings.backend, model_of(settings), prompts.header, template, shaping(settings))


def _asking(label: Declaration) -> str:
    lines = [f"{label.name} : {label.question}"]
    for value in label.answers:
        examples = ", ".join(f"« {text} »" for text in value.examples[:_EXAMPLES_SHOWN])
        lines.append(f"- {value.name} : {value.means}" + (f" (par exemple {examples})" if examples else ""))
    return "\n".join(lines).replace("{", "{ ")  # the team's own words hold no placeholder
