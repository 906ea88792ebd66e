"""A scripted model behind the real labeller interface."""

from freemind_dagster.domain.answers import Answer
from freemind_dagster.domain.labels import LABELS, in_domain

OUTAGE = (True, "probleme", "negatif", "panne", 5)


class ScriptedLabeller:
    prompt_version = "v1"

    def __init__(self, script=lambda question: OUTAGE, name="scripted", costly=False):
        """`script` gives a question's five values. One that is outside its domain becomes an invalid answer."""
        self.script, self.name, self.model, self.costly = script, name, name, costly
        self.asked = []

    def answer(self, questions, labels):
        for question in questions:
            self.asked.append((question.id, tuple(labels)))
            values = dict(zip(LABELS, self.script(question), strict=True))
            yield question, {label: self._answer(label, values[label]) for label in labels}

    def _answer(self, label, value):
        if in_domain(label, value):
            return Answer(value, self.model, 0.9, {value: 0.9})
        return Answer(None, self.model, error="not allowed", raw=str(value))

    def asked_ids(self):
        return sorted({tweet for tweet, _ in self.asked})

    def usage(self):
        return {}
