"""The answers that a model gave to an earlier release's prompts: a run goes on from them, and doesn't pay twice."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from freemind_dagster.agents.prompting.prompts import EARLIER
from freemind_dagster.agents.prompting.team import Plan, Task, Team
from freemind_dagster.agents.requesting.asking import Memory
from freemind_dagster.domain.answers import Answer, Origin, Question
from freemind_dagster.domain.labels import FIRST_LABELS, Label
from freemind_dagster.settings import Settings


class EarlierAnswers:
    def __init__(self, settings: Settings) -> None:
        team = Team(settings.model_copy(update={"prompts": EARLIER}))
        self._agents = {agent.name: replace(agent, earlier=Origin(team.name, team.version)) for agent in team.agents}

    def instead_of(self, task: Task, memory: Memory) -> Task | None:
        """The same task in the earlier words, if the journal has a valid answer to that one alone."""
        agent = self._agents[task.agent.name]
        record, _ = memory.recall(agent.key(task.question))
        if not record.settled or record.problems or memory.store.get(task.agent.key(task.question)):
            return None
        return task._replace(agent=agent)

    def count(self, team: Team, questions: Iterable[Question], memory: Memory) -> int:
        """The tweets that `team` would ask about again, for no other reason than its prompts."""
        return sum(
            any(self.instead_of(task, memory) for task in team.next_tasks(question, FIRST_LABELS, {}))
            for question in questions
        )


class Resuming:
    """A `Plan` that takes an earlier answer wherever there is one, and calls `found` when it does."""

    def __init__(self, plan: Plan, earlier: EarlierAnswers, memory: Memory, found: Callable[[], None]) -> None:
        self._plan, self._earlier, self._memory, self._found = plan, earlier, memory, found

    def next_tasks(self, question: Question, labels: Sequence[Label], answers: Mapping[Label, Answer]) -> list[Task]:
        tasks = self._plan.next_tasks(question, labels, answers)
        tasks = [self._earlier.instead_of(task, self._memory) or task for task in tasks]
        if any(task.agent.earlier for task in tasks):
            self._found()
        return tasks

    def result(
        self, question: Question, labels: Sequence[Label], answers: Mapping[Label, Answer]
    ) -> dict[Label, Answer]:
        return self._plan.result(question, labels, answers)
