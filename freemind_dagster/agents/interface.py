"""The one interface behind which the built-in classifiers and the LLM agents label tweets."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from typing import Protocol, runtime_checkable

from freemind_dagster.domain.answers import Answer, Question
from freemind_dagster.domain.labels import Label

Answered = tuple[Question, Mapping[Label, Answer]]
Population = Callable[[], Iterable[Question]]
"""Each call goes through the same questions, in the same order."""


class Labeller(Protocol):
    """One labeller serves one run. The pipeline asks it for some of A1 to A4, then for A5 alone."""

    @property
    def name(self) -> str:
        """Back end, model and prompts in one line. Labels stored under another name are kept unless relabelling."""

    @property
    def model(self) -> str:
        """The model, as the run's record names it."""

    @property
    def prompt_version(self) -> str | None:
        """None when there are no prompts."""

    @property
    def costly(self) -> bool:
        """Whether its labels are paid for, and so belong in the journal."""

    def answer(self, questions: Iterable[Question], labels: Sequence[Label]) -> Generator[Answered, None, None]:
        """Answer `labels` for each question, in any order.

        `questions` may hold a million tweets: it is read lazily, and from the calling thread. Raises
        `FreeMindError` when no more answers can be had.
        """

    def usage(self) -> Mapping[str, float | None]:
        """What the run has cost so far: requests, cache hits, tokens, latency. Empty when it is free."""


@runtime_checkable
class AsksAhead(Protocol):
    """A labeller whose answers are kept as they come, so that the steps can take them later at no cost."""

    def ask_ahead(self, questions: Iterable[Question], stop: threading.Event) -> Iterator[Question]:
        """Each question, once its five answers are kept. It may run beside `answer`, in another thread."""


@runtime_checkable
class Upgraded(Protocol):
    """A labeller whose prompts were worded otherwise in an earlier release."""

    def answered_before(self, questions: Iterable[Question]) -> int:
        """How many of these tweets its model has answered, but in those words only."""


@runtime_checkable
class Sampling(Protocol):
    """A labeller that must see all of a run's new tweets before it answers one."""

    def prepare(self, population: Population, say: Callable[[str], None], advance: Callable[[], None]) -> None:
        """`advance` is called for each tweet that it has had labelled meanwhile."""
