import pytest

from freemind_dagster.dashboard.components import claims
from freemind_dagster.review import decisions
from freemind_dagster.review.cases import Case
from tests.support.browser import click, open_view, shown
from tests.support.reviewing import BILLING, DOUBT, FAIL, MILD_DOUBT, QUESTION, UNTYPED, WARN, current, labels_of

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


def test_accepting_saves_the_labels_shown_and_the_solvers_proposal_has_its_own_button(review, queue_home, monkeypatch):
    monkeypatch.setattr(Case, "proposal", lambda case: QUESTION)
    app, machine = review("alice"), current(queue_home)
    click(app, "Le solveur propose **Question**")
    assert labels_of(current(queue_home)[FAIL]) == QUESTION
    for tweet in (WARN, DOUBT, MILD_DOUBT, UNTYPED):
        click(app, "Accepter")
        saved = current(queue_home)[tweet]
        assert (labels_of(saved), saved["label_source"]) == (labels_of(machine[tweet]), "human")


def test_a_stale_undo_does_not_take_back_what_was_decided_in_another_tab(review, queue_home):
    app = review("alice")
    click(app, "Passer")
    click(app, "Accepter")
    decisions.decide(queue_home.home.journal, {UNTYPED: BILLING}, reviewer="alice", seen=0)
    click(app, "Annuler ma dernière")
    assert "Rien n’a été annulé" in shown(app)
    assert [current(queue_home)[tweet]["label_source"] for tweet in (WARN, UNTYPED)] == ["human", "human"]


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


def test_a_tweet_that_an_undo_brings_back_is_not_handed_to_another_reviewer(review):
    alice = review("alice")
    click(alice, "Passer")
    click(alice, "Accepter")
    click(alice, "Annuler")
    assert on_screen(alice) == WARN
    assert [on_screen(review(name)) for name in ("bob", "carole")] == [FAIL, DOUBT]


def test_a_conflict_is_shown_and_overwritten_only_on_request(review, queue_home):
    app = review("alice")
    decisions.decide(queue_home.home.journal, {FAIL: BILLING}, reviewer="bob", seen=0)
    pick(app, "Catégorie", "question")
    pick(app, "Sentiment", "neutre")
    assert "Relecture" not in shown(app)  # the page goes on showing what the form started from
    click(app, "Enregistrer")
    assert "bob a décidé « problème, facturation, négatif, gravité 6 »" in shown(app)
    assert labels_of(current(queue_home)[FAIL]) == BILLING
    click(app, "La remplacer")
    assert current(queue_home)[FAIL]["categorie"] == "question"
    assert "Conflit" not in shown(app)


def test_ticked_tweets_are_corrected_together_and_undone_together(review, queue_home):
    def changed():
        return [id for id, row in sorted(current(queue_home).items()) if row["type_probleme"] == "resiliation"]

    app = review("alice")
    app.segmented_control(key="queue_mode").set_value("En lot").run()
    for place in (1, 2):
        app.checkbox[place].check().run()
    next(box for box in app.selectbox if box.label == "Type de problème").set_value("resiliation")
    click(app, "Accepter 2")
    assert (changed(), [box.value for box in app.checkbox]) == ([WARN, DOUBT], [False] * 3)
    click(app, "Annuler mon lot de 2")
    assert changed() == []


def test_ticks_outlast_a_decision_on_another_tweet_and_all_can_be_ticked_at_once(review, queue_home):
    app = review("alice")
    app.segmented_control(key="queue_mode").set_value("En lot").run()
    app.checkbox[2].check().run()
    app.button(key=f"open:{WARN}").click().run()
    click(app, "Accepter")
    app.segmented_control(key="queue_mode").set_value("En lot").run()
    assert [box.value for box in app.checkbox] == [False, True, False, False]
    click(app, "Tout décocher")
    click(app, "Tout cocher")
    click(app, "Accepter 4")
    assert "Rien n’a été enregistré" in shown(app)  # one of them has no sentiment
    app.checkbox[0].uncheck()
    click(app, "Accepter 4")
    assert [review.tweet_id for review in decisions.undoable(queue_home.home.journal, "alice")] == [
        DOUBT,
        MILD_DOUBT,
        UNTYPED,
    ]
