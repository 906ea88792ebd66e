"""The reviewed tweets that an LLM agent is shown beside the one that it labels."""

import json
from collections.abc import Sequence
from itertools import islice

from freemind_dagster.agents.prompting.terms import Term
from freemind_dagster.agents.retriever import Retriever
from freemind_dagster.classifier.examples import Example
from freemind_dagster.classifier.features import FAMILIES, FAMILY_BITS, extract
from freemind_dagster.domain.answers import Question

_LONGEST = 400
# Paid answers are kept by their prompt, examples included. So later families of features must not change the choice.
_BUCKETS = list(FAMILIES).index("signs") << FAMILY_BITS


class Examples:
    """Finds the nearest of one or more examples, by the cosine of the built-in labeller's features."""

    def __init__(self, examples: Sequence[Example], count: int) -> None:
        self._examples, self._count = examples, count
        self._retriever = Retriever(extract([example.question for example in examples])[:, :_BUCKETS])

    def nearest(self, question: Question) -> list[Example]:
        """Never the tweet itself: its own review would make the model look right."""
        ranked = (self._examples[row] for row in self._retriever.nearest(extract([question]).indices))
        others = (example for example in ranked if example.question.full_text != question.full_text)
        return list(islice(others, self._count))

    def text_for(self, question: Question, terms: Sequence[Term]) -> str:
        """The nearest comes last, next to the tweet."""
        return "".join(
            f"<exemple>\n{example.question.full_text[:_LONGEST]}\n{_answer(example, terms)}\n</exemple>\n"
            for example in reversed(self.nearest(question))
        )


def _answer(example: Example, terms: Sequence[Term]) -> str:
    words = {term.key: term.word_for[getattr(example.labels, term.label)] for term in terms}
    return json.dumps(words, ensure_ascii=False, separators=(",", ":"))
