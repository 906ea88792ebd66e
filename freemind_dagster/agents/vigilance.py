"""Notices a model whose answers are mostly invalid, before they are stored and before it is paid for more."""

from collections import deque
from collections.abc import Iterator, Sequence

from freemind_dagster.agents.interface import Answered
from freemind_dagster.domain.answers import Answer
from freemind_dagster.domain.errors import FreeMindError

# Only the latest tweets count, as a server may go wrong after hours. A few hard ones prove nothing.
_LATEST, _FEWEST = 40, 10
_SAMPLES, _SAMPLE_CHARS = 3, 200


class MostlyInvalidError(FreeMindError):
    """More than half of the model's latest answers are invalid."""


class Vigilance:
    def __init__(self) -> None:
        self._latest: deque[tuple[Answered, Sequence[Answer]]] = deque()

    def admit(self, answered: Answered, fresh: Sequence[Answer]) -> Iterator[Answered]:
        """The tweets that can now be stored. One with an invalid `fresh` answer waits to see what follows it."""
        if not _any_invalid(fresh):
            yield answered
        if not fresh:
            return
        self._latest.append((answered, fresh))
        if len(self._latest) > _LATEST:
            oldest, its_fresh = self._latest.popleft()
            if _any_invalid(its_fresh):
                yield oldest
        if len(self._latest) >= _FEWEST and (len(self._latest) == _FEWEST or _any_invalid(fresh)):
            self._judge()

    def rest(self) -> Iterator[Answered]:
        return (answered for answered, fresh in self._latest if _any_invalid(fresh))

    def _judge(self) -> None:
        given = [(question.id, answer) for (question, _), fresh in self._latest for answer in fresh]
        invalid = [(tweet, answer) for tweet, answer in given if answer.error]
        if 2 * len(invalid) <= len(given):
            return
        samples = [
            f"  tweet {tweet}: {answer.error}"
            + ("" if answer.raw is None else f" It said: {answer.raw[:_SAMPLE_CHARS]!r}")
            for tweet, answer in list(dict(invalid).items())[:_SAMPLES]
        ]
        raise MostlyInvalidError(
            "\n".join(
                [
                    f"The run was stopped: {len(invalid)} of the latest {len(given)} answers are invalid, such as",
                    *samples,
                    "They replaced no label. Check the server and the model with `freemind doctor`, then run again.",
                ]
            )
        )


def _any_invalid(answers: Sequence[Answer]) -> bool:
    return any(answer.error for answer in answers)
