"""Scripted experts behind a real server, and the tweets that they debate."""

import json
import re
import time
from collections import Counter
from dataclasses import dataclass

from freemind_dagster.debate.measures import CRITERIA
from freemind_dagster.domain.labels import LABELS
from tests.support.exports import tweet
from tests.support.model_server import Say

TEXT = "@free toujours pas de fibre à Vannes, et on me prélève quand même.\\nC'est normal ?"
ROWS = [
    tweet(101, "@free ma fibre est coupée depuis lundi", "2024-03-01 09:00"),
    tweet(102, TEXT, "2024-03-04 09:00"),
    tweet(103, "@free prélèvement en double alors que la fibre ne marche pas", "2024-03-04 10:00", "client_b"),
    tweet(104, "@free je porte plainte, rappelez-moi au 06 39 98 12 34", "2024-03-04 11:00", "client_c"),
    tweet(105, "@free quelle chaîne pour le rugby ?", "2024-03-04 12:00", "client_d"),
    tweet(106, "@client_a Bonjour, écrivez-nous en privé.", "2024-03-04 13:00", "Freebox", in_reply_to=102),
]


def five(*values):
    return dict(zip(LABELS, values, strict=True))


OUTAGE = five(True, "probleme", "negatif", "panne", 5)
BILL = OUTAGE | {"type_probleme": "facturation"}
MILD_BILL = five(True, "probleme", "mecontent", "facturation", 4)
USELESS = five(False, "retour_client", "neutre", "autre", 0)

# What the pipeline's agents said: 102 fails, 104 is grave.
ANSWERS = {"102": (True, "probleme", "colere", "panne", 5), "104": (True, "probleme", "outrage_critique", "panne", 9)}


@dataclass
class Turn:
    call: object
    seat: str
    task: str
    number: int
    """How many times this seat has been given this task; for a statement, opening or argument."""


def says(labels, argument="Le client décrit un cas concret.", quotes=(("tweet", "@free"),)):
    return {"argument": argument, "citations": [{"source": ref, "extrait": quote} for ref, quote in quotes], **labels}


def marks(turn, mark):
    return {other: dict.fromkeys(CRITERIA, mark) for other in turn.call.labels}


class Experts:
    """A script for `ScriptedServer`. Each task has a function of the `Turn`, which gives an object, or any reply."""

    def __init__(self, statement=None, scores=None, verdict=None, clarification=None):
        self.tasks = {
            "statement": statement or (lambda turn: says(BILL)),
            "scores": scores or (lambda turn: marks(turn, 0.8)),
            "verdict": verdict or (lambda turn: says(BILL, "Le prélèvement est la demande principale.")),
            "clarification": clarification or (lambda turn: says({}, "Il parle surtout d'argent.")),
        }
        self.counts = Counter()
        self.turns = []

    def __call__(self, call):
        seat = next(iter(re.findall(r"\nTu es (expert_\d)", call.prompt)), "judge")
        if "argument" not in call.labels:
            task = "scores"
        else:
            task = "statement" if seat != "judge" else "verdict" if "utile" in call.labels else "clarification"
        self.counts[seat, task] += 1
        self.turns.append(turn := Turn(call, seat, task, self.counts[seat, task]))
        reply = self.tasks[task](turn)
        return Say(json.dumps(reply)) if isinstance(reply, dict) else reply

    def prompts(self, task, seat=None):
        return [turn.call.prompt for turn in self.turns if turn.task == task and seat in (None, turn.seat)]


def split(dissent=OUTAGE):
    """The first expert never joins the other two."""
    return lambda turn: says(dissent if turn.seat == "expert_1" else BILL)


def restless(turn):
    """Scores that give another consensus at each round."""
    return marks(turn, 1 - turn.number / 10 if turn.seat == "expert_1" else 0.2)


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result
