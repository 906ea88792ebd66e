import io

import pyarrow.parquet as pq
import pytest

from freemind_dagster.dashboard.components import offers
from freemind_dagster.review import decisions
from freemind_dagster.review.suggestions import Suggestions
from freemind_dagster.review.workflows import Step
from freemind_dagster.settings import Settings
from tests.support import exports
from tests.support.browser import click, open_view, shown
from tests.support.labellers import ScriptedLabeller
from tests.support.reviewing import BILLING, CHAT, DOUBT, FAIL, MILD_DOUBT, REPLY, SURE, UNTYPED, WARN, current

pytestmark = pytest.mark.slow


@pytest.fixture
def explore(queue_home, monkeypatch):
    monkeypatch.setattr(offers, "SECONDS_PER_STEP", 0)
    return lambda **query: open_view("explore", queue_home, monkeypatch, **query)


def figures(app):
    return [metric.value for metric in app.metric]


def listed(app):
    return [button.key.removeprefix("open:") for button in app.button if button.label == "Ouvrir"]


def test_a_pasted_link_finds_its_tweet_even_if_the_operator_wrote_it(explore):
    assert listed(explore(search=f"https://x.com/Freebox/status/{REPLY}?s=20")) == [REPLY]


def test_the_explorer_starts_on_customers_and_can_show_the_others(explore):
    app = explore()
    assert (app.subheader[0].value, figures(app)) == ("7 tweets", ["7", "86\u00a0%", "6,0", "2", "1"])
    app.multiselect(key="filter_author_kind").set_value([]).run()
    assert (app.subheader[0].value, figures(app)[0], app.query_params) == ("8 tweets", "7", {"author_kind": ""})


def test_filters_go_to_the_url_and_come_back_from_it(explore):
    app = explore()
    app.multiselect(key="filter_type_probleme").set_value(["panne", "autre"]).run()
    app.slider(key="filter_gravite").set_range(6, 10).run()
    assert app.query_params == {"type_probleme": "autre,panne", "min_gravite": "6"}
    shared = explore(**app.query_params)
    assert shared.multiselect(key="filter_type_probleme").value == ["panne", "autre"]
    assert listed(shared) == [UNTYPED]
    click(shared, "Tout effacer")
    assert (shared.query_params, shared.subheader[0].value) == ({}, "7 tweets")


def test_the_page_is_in_the_url_and_a_new_filter_goes_back_to_the_first(explore, monkeypatch):
    monkeypatch.setattr("freemind_dagster.storage.queries.explorer.PAGE_SIZE", 4)
    app = explore()
    app.pagination[0].set_value(2).run()
    assert (app.query_params, len(listed(app))) == ({"page": "2"}, 3)
    app.selectbox(key="filter_utile").set_value("true").run()
    assert (app.query_params, app.pagination[0].value) == ({"utile": "true"}, 1)


def test_a_damaged_address_loses_only_its_wrong_parts(explore):
    wrong = {"sentiment": "x", "from": "hier", "first": "?", "order": "id; --", "page": "²", "min_gravite": "99"}
    app = explore(**wrong, categorie="probleme")
    assert "invalide" in shown(app)
    assert app.subheader[0].value == "6 tweets"
    assert "Aucun tweet étiqueté" in shown(explore(tweet="404"))


def test_an_open_tweet_shows_its_thread_answers_and_trace_in_french(explore):
    assert all(text in shown(explore(tweet=CHAT)) for text in ("plus de fibre", "nous regardons", "le match"))
    page = shown(explore(tweet=WARN))
    assert "A3 · Sentiment Outrage critique 90\u00a0%" in page
    assert "Un outrage avait une gravité inférieure à 7. Corrigé\u00a0: gravité 2 → 7." in page
    app = explore(tweet=FAIL)
    assert "« <b>colère</b> »" in shown(app)
    assert not any("<b>col" in element.value for element in (*app.html, *app.markdown))


def test_a_correction_shows_at_once_in_the_figures_and_the_export(explore):
    app = explore(tweet=WARN)
    click(app, "Accepter")
    assert "Relecture" in shown(app)
    click(app, "Retour à la liste")
    assert figures(app)[3] == "1"
    app.multiselect(key="filter_label_source").set_value(["human"]).run()
    app.menu_button(key="export").click("Parquet").run()
    assert pq.read_table(io.BytesIO(app.session_state["download"].content()))["id"].to_pylist() == [WARN]
    click(app, "Tout effacer")
    assert not app.download_button


def start_routine(app):
    if app.query_params:
        click(app, "Tout effacer")
    app.multiselect(key="filter_type_probleme").set_value(["panne"]).run()
    app.text_input(key="filter_search").set_value("free").run()


@pytest.fixture
def offered(explore, queue_home, monkeypatch):
    """The explorer, offering to open a tweet, make it a question and export."""
    monkeypatch.setenv("FREEMIND_REVIEWER", "alice")
    monkeypatch.setenv("FREEMIND_SUGGESTION_SECONDS", "600")
    routine = [
        Step("filter", (("type_probleme", "panne"),)),
        Step("filter", (("search", "free"),)),
        Step("open"),
        Step("correct", (("categorie", "question"),)),
        Step("export", (("format", "csv"), ("verbatim", "false"))),
    ]
    for step in routine * 3:
        Suggestions(queue_home.home.journal, Settings(), "alice").record(step)
    app = explore()
    start_routine(app)
    return app


def test_an_accepted_workflow_asks_before_it_corrects_then_finishes(offered, queue_home, monkeypatch):
    page = shown(offered)
    assert "Lire, corriger, exporter (Panne, free)" in page
    assert "Confiance 75\u00a0% · 2 étapes faites sur 5" in page
    assert "Ouvrir un tweet Corriger — Catégorie : Question Exporter en csv" in page
    click(offered, "Continuer")
    assert (offered.query_params["tweet"], current(queue_home)[SURE]["label_source"]) == (SURE, "model")
    click(offered, "Oui, corriger")
    assert current(queue_home)[SURE]["categorie"] == "question"
    assert "Parcours terminé" in shown(offered)
    assert offered.download_button[0].label == "Télécharger tweets.csv (4 tweets)"
    assert "Acceptée, menée à bien" in shown(open_view("workflows", queue_home, monkeypatch))


def test_a_replay_stops_when_somebody_else_has_just_decided(offered, queue_home):
    click(offered, "Continuer")
    decisions.decide(queue_home.home.journal, {SURE: BILLING}, reviewer="bob", seen=0)
    click(offered, "Oui, corriger")
    assert "Parcours interrompu" in shown(offered)
    assert current(queue_home)[SURE]["categorie"] == "probleme"
    assert "download" not in offered.session_state


def test_a_replay_stops_when_there_is_no_tweet_left_to_open(offered, queue_home):
    done = dict.fromkeys((FAIL, DOUBT, MILD_DOUBT, SURE), BILLING)
    decisions.decide(queue_home.home.journal, done, reviewer="bob", seen=0)
    click(offered, "Continuer")
    assert "plus de tweet à relire" in shown(offered)


def test_a_rejected_or_expired_offer_disappears_and_is_logged(offered, queue_home, monkeypatch):
    click(offered, "Non merci")
    assert "Continuer ce parcours" not in shown(offered)
    monkeypatch.setenv("FREEMIND_SUGGESTION_SECONDS", "0.000001")
    start_routine(offered.run())
    assert "Continuer ce parcours" not in shown(offered)
    log = shown(open_view("workflows", queue_home, monkeypatch))
    assert log.index("Expirée") < log.index("Refusée")


def correct_by_hand(app, tweet, **labels):
    app.button(key=f"open:{tweet}").click().run()
    for title, value in labels.items():
        next(pills for pills in app.pills if pills.label == title).set_value(value).run()
    click(app, "Enregistrer")
    click(app, "Retour à la liste")


def test_opening_and_correcting_is_offered_then_leads_from_tweet_to_tweet(explore, queue_home, monkeypatch):
    monkeypatch.setenv("FREEMIND_SUGGESTION_SECONDS", "600")
    app = explore(categorie="probleme")
    for tweet, sentiment in ((SURE, "neutre"), (WARN, "mixte"), (FAIL, "positif")):
        assert "Continuer ce parcours" not in shown(app)
        correct_by_hand(app, tweet, Sentiment=sentiment)
    app.button(key=f"open:{UNTYPED}").click().run()
    assert "Ouvrir et corriger à la suite" in shown(app)
    click(app, "Continuer")
    click(app, "Accepter")
    assert app.query_params["tweet"] == MILD_DOUBT
    click(app, "Tweet suivant")
    click(app, "Plutôt **Abonnement**")
    assert "Parcours terminé" in shown(app)
    tweets = current(queue_home)
    assert [tweets[id]["label_source"] for id in (UNTYPED, MILD_DOUBT, DOUBT)] == ["human", "model", "human"]


def test_a_correction_that_is_always_the_same_is_asked_for_each_next_tweet(explore, queue_home, monkeypatch):
    monkeypatch.setenv("FREEMIND_SUGGESTION_SECONDS", "600")
    app = explore(categorie="probleme")
    for tweet in (SURE, UNTYPED, WARN):
        correct_by_hand(app, tweet, Catégorie="question")
    app.button(key=f"open:{MILD_DOUBT}").click().run()
    click(app, "Continuer")
    next(pills for pills in app.pills if pills.label == "Sentiment").set_value("neutre").run()
    click(app, "Oui, corriger")
    assert app.query_params["tweet"] == DOUBT
    click(app, "Arrêter")
    tweets = current(queue_home)
    assert (tweets[MILD_DOUBT]["categorie"], tweets[MILD_DOUBT]["sentiment"]) == ("question", "neutre")
    assert tweets[DOUBT]["label_source"] == "model"


def test_a_damaged_text_is_shown_repaired_and_a_missing_author_is_not_named(home, monkeypatch):
    damaged = "@free le réseau est coupé &amp;lt; 3 jours".encode().decode("cp1252")
    home.load([exports.tweet(1, damaged, "2024-03-04 09:00", "null")], labeller=ScriptedLabeller())
    for page, query in (("explore", {}), ("explore", {"tweet": "1"}), ("triage", {})):
        text = shown(open_view(page, home, monkeypatch, **query))
        assert "le réseau est coupé &lt; 3 jours" in text
        assert "auteur inconnu · 04/03/2024" in text
