"""A small home with one tweet of each kind that the review queue tells apart."""

import shutil
from dataclasses import replace

import pytest

from freemind_dagster.domain.labels import LABELS, Labels
from freemind_dagster.storage.queries import current_tables
from tests.support.exports import tweet
from tests.support.homes import TestHome
from tests.support.labellers import OUTAGE, ScriptedLabeller

FAIL, WARN, DOUBT, MILD_DOUBT, UNTYPED, SURE, REPLY, CHAT = map(str, range(1, 9))
TWEETS = [
    tweet(FAIL, "@free le réseau est coupé &amp; personne ne répond", "2024-03-01 10:00", "Client_A"),
    tweet(WARN, "@free bande de voleurs, 50% de plus", "2024-03-02 10:00", "client_b"),
    tweet(DOUBT, "@free plus de RESEAU\\non attend l’équipe", "2024-03-03 10:00", "client_c"),
    tweet(MILD_DOUBT, "@free la box redémarre", "2024-03-04 10:00", "client_d"),
    tweet(UNTYPED, "@free ça ne va pas du tout", "2024-03-05 10:00", "client_e"),
    tweet(SURE, "@free plus de fibre depuis lundi", "2024-03-20 10:00", "client_f"),
    tweet(REPLY, "@client_f Bonjour, nous regardons.", "2024-03-20 11:00", "Freebox", in_reply_to=SURE),
    tweet(CHAT, "@Freebox qui regarde le match ?", "2024-03-21 10:00", "client_g", in_reply_to=REPLY),
]
_ANSWERS = {
    FAIL: (True, "probleme", "<b>colère</b>", "panne", 5),
    WARN: (True, "probleme", "outrage_critique", "facturation", 2),
    UNTYPED: (True, "probleme", "tres_negatif", "autre", 9),
    CHAT: (False, "retour_client", "neutre", "autre", 0),
}
_TYPE_CONFIDENCE = {DOUBT: 0.5, MILD_DOUBT: 0.58}

BILLING = Labels(utile=True, categorie="probleme", sentiment="negatif", type_probleme="facturation", score_gravite=6)
QUESTION = Labels(utile=True, categorie="question", sentiment="neutre", type_probleme="information", score_gravite=0)


class Hesitant(ScriptedLabeller):
    def __init__(self):
        super().__init__(lambda question: _ANSWERS.get(question.id, OUTAGE))

    def answer(self, questions, labels):
        for question, answers in super().answer(questions, labels):
            if "type_probleme" in answers and (sure := _TYPE_CONFIDENCE.get(question.id)):
                likely = {"panne": sure, "abonnement": 0.3, "facturation": 0.1}
                answers["type_probleme"] = replace(answers["type_probleme"], confidence=sure, probabilities=likely)
            yield question, answers


_filled = []


@pytest.fixture
def queue_home(tmp_path_factory, home):
    if not _filled:
        original = TestHome(tmp_path_factory.mktemp("queue") / "home")
        original.load(TWEETS, labeller=Hesitant())
        _filled.append(original.root)
    shutil.copytree(_filled[0], home.root)
    return home


def current(home):
    """By id, the rows that the dashboard shows."""
    with current_tables.read(home.home) as db:
        return {row["id"]: row for row in db.rows("FROM tweets_enriched")}


def labels_of(row):
    return Labels(**{label: row[label] for label in LABELS})
