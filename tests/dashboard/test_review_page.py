import pytest

from freemind_dagster.dashboard.components import claims
from freemind_dagster.review import decisions
from tests.support.browser import click, open_view, shown
from tests.support.reviewing import BILLING, DOUBT, FAIL, MILD_DOUBT, WARN, current, labels_of

pytestmark = pytest.mark.slow


@pytest.fixture
def review(queue_home, monkeypatch):
    monkeypatch.setattr(claims, "_claims", {})

    def open_as(reviewer):
        monkeypatch.setenv("FREEMIND_REVIEWER", reviewer)
        return open_view("review", queue_home, monkeypatch)

    return open_as


def on_screen(app):
    return app.session_state["reviewing"]


def pick(app, label, value):
    next(pills for pills in app.pills if pills.label == label).set_value(value).run()


def test_one_click_accepts_skips_corrects_or_undoes(review, queue_home):
    app = review("alice")
    assert on_screen(app) == FAIL
    click(app, "Passer")
    assert on_screen(app) == WARN
    click(app, "Accepter")
    assert (on_screen(app), current(queue_home)[WARN]["label_source"]) == (DOUBT, "human")
    click(app, "Plutôt **Abonnement** (30")
    assert (on_screen(app), current(queue_home)[DOUBT]["type_probleme"]) == (MILD_DOUBT, "abonnement")
    click(app, "Annuler ma dernière")
    assert (on_screen(app), current(queue_home)[DOUBT]["type_probleme"]) == (DOUBT, "panne")


def test_the_form_keeps_the_labels_within_the_guide_and_saves_the_note(review, queue_home):
    app = review("alice")
    pick(app, "Sentiment", "positif")
    assert next(pills for pills in app.pills if pills.label == "Gravité").options == ["-6", "-5", "-4", "-3", "-2"]
    pick(app, "Gravité", -5)
    app.text_input[0].set_value("pas d’ironie")
    click(app, "Enregistrer")
    [saved] = decisions.history(queue_home.home.journal, FAIL)
    assert (saved.labels.sentiment, saved.labels.score_gravite) == ("positif", -5)
    assert (saved.reviewer, saved.note) == ("alice", "pas d’ironie")
    pick(app, "Utile", False)
    click(app, "Enregistrer")
    assert (current(queue_home)[WARN]["type_probleme"], current(queue_home)[WARN]["score_gravite"]) == ("autre", 0)


def test_two_reviewers_are_handed_different_tweets(review):
    assert [on_screen(review(name)) for name in ("alice", "bob", "alice")] == [FAIL, WARN, FAIL]


def test_a_conflict_is_shown_and_overwritten_only_on_request(review, queue_home):
    app = review("alice")
    decisions.decide(queue_home.home.journal, {FAIL: BILLING}, reviewer="bob", seen=0)
    pick(app, "Catégorie", "question")
    click(app, "Enregistrer")
    assert "bob a décidé « problème, facturation, négatif, gravité 6 »" in shown(app)
    assert labels_of(current(queue_home)[FAIL]) == BILLING
    click(app, "La remplacer")
    assert current(queue_home)[FAIL]["categorie"] == "question"
    assert "Conflit" not in shown(app)


def test_ticked_tweets_are_corrected_together_and_undone_together(review, queue_home):
    def tick(places):
        app.session_state[app.dataframe[0].key] = {"selection": {"rows": places, "columns": [], "cells": []}}

    def changed():
        return [id for id, row in sorted(current(queue_home).items()) if row["type_probleme"] == "resiliation"]

    app = review("alice")
    app.segmented_control(key="queue_mode").set_value("En lot").run()
    tick([1, 2])
    app.run()
    next(box for box in app.selectbox if box.label == "Type de problème").set_value("resiliation")
    tick([1, 2])
    click(app, "Accepter 2")
    assert (changed(), len(app.dataframe[0].value)) == ([WARN, DOUBT], 3)
    click(app, "Annuler mon lot de 2")
    assert changed() == []
