import threading

import pytest
from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from freemind_dagster.debate import entries as e
from freemind_dagster.debate import record
from freemind_dagster.review.decisions import history
from freemind_dagster.storage.journal import debates, reviews
from tests.debate.stage import BILL, MILD_BILL, marks, says, until
from tests.support.browser import HOSTILE, choose, chromium, dashboard, open_view, settle, shown, window
from tests.support.ports import free_port
from tests.support.reviewing import QUESTION

pytestmark = pytest.mark.slow


def press(app, name):
    next(button for button in app.button if button.label == name).click().run()
    assert not app.exception, app.exception


def variables(show):
    return {f"FREEMIND_{name.upper()}": value for name, value in show.server.settings().items()}


def test_with_no_server_the_page_says_how_to_get_one_and_offers_the_solver(home, monkeypatch):
    app = open_view("debate", home, monkeypatch)
    assert "ollama pull" in app.code[0].value
    assert "Sherlock" in shown(app)
    assert "Proposition du solveur" in shown(app)
    assert "Vérification du solveur : 24 clauses, 5 requêtes, accepté" in shown(app)
    assert "Lancer" not in [button.label for button in app.button]


def test_the_page_asks_for_a_clarification_and_a_round_then_overrides(stage, home, monkeypatch):
    show = stage()
    show.debate()
    for name, value in variables(show).items():
        monkeypatch.setenv(name, value)
    app = open_view("debate", home, monkeypatch, tweet="102")
    app.text_input[0].set_value("Et la panne ?")
    press(app, "Demander une précision")
    until(lambda: show.last().last(e.Clarification))
    assert "Et la panne ?" in show.experts.prompts("clarification")[0]
    press(app.run(), "Un tour de plus")
    until(lambda: len(show.last().every(e.Verdict)) == 2)
    app.run().slider[0].set_value(4).run()
    assert "fin du tour" not in shown(app)
    app.slider[0].set_value(app.slider[0].max).run()
    next(box for box in app.selectbox if box.label == "Sentiment").set_value("neutre").run()
    press(app, "Enregistrer ma correction")
    assert history(show.journal, "102")[0].labels.model_dump() == BILL | {"sentiment": "neutre", "score_gravite": 1}
    press(app, "Tous les débats")
    assert {metric.label: metric.value for metric in app.metric}["Approbations"] == "0\u00a0%"
    assert "Corrigé" in shown(app)


def test_the_page_rejects_a_verdict_without_any_server(stage, home, monkeypatch):
    show = stage()
    app = open_view("debate", home, monkeypatch, debate=show.debate().id)
    press(app, "Un tour de plus")
    assert "Il faut un serveur de modèles" in shown(app)
    press(app, "Rejeter")
    assert (show.last().state, show.last().rounds_done, history(show.journal, "102")) == ("rejected", 1, [])


def field(app, label):
    return next(box for box in app.selectbox if box.label == label)


def test_a_correction_that_comes_with_the_press_is_saved_but_not_over_an_unseen_decision(stage, home, monkeypatch):
    show = stage()
    app = open_view("debate", home, monkeypatch, debate=show.debate().id)
    reviews.add(show.journal, "102", QUESTION, reviewer="Bob")
    field(app, "Type de problème").set_value("resiliation")
    press(app, "Approuver")
    assert all(words in shown(app) for words in ("Rien n’a été enregistré", "Bob a décidé ce tweet depuis"))
    assert len(history(show.journal, "102")) == 1
    for useful in (False, True):
        field(app, "Utile").set_value(useful).run()
        assert field(app, "Type de problème").value == ("resiliation" if useful else "autre")
    press(app, "Enregistrer ma correction")
    assert history(show.journal, "102")[-1].labels.model_dump() == BILL | {"type_probleme": "resiliation"}


def test_a_stale_lancer_opens_the_verdict_that_waits(stage, home, monkeypatch):
    show = stage()
    for name, value in variables(show).items():
        monkeypatch.setenv(name, value)
    app = open_view("debate", home, monkeypatch, new="102")
    waiting = show.debate()
    press(app, "Lancer")
    assert [(each.id, each.state) for each in debates.headings(show.journal)] == [(waiting.id, "waiting")]
    assert "Approuver" in [button.label for button in app.button]
    again = open_view("debate", home, monkeypatch, new="102")
    assert "déjà un débat (à valider)" in shown(again)
    assert "Lancer" not in [button.label for button in again.button]


def test_a_waiting_verdict_is_listed_for_the_review_queue_until_it_is_decided(stage, home, monkeypatch):
    show = stage()
    transcript = show.debate(strategy="vote")
    app = open_view("debate_queue", home, monkeypatch, "components")
    assert "toujours pas de fibre à Vannes" in shown(app)
    assert app.get("page_link")[0].proto.query_string == f"debate={transcript.id}"
    show.decide(transcript, "reject")
    assert shown(app.run()) == ""


def test_a_browser_watches_one_debate_and_stops_another(stage, home):
    hostile = HOSTILE.format(port=free_port())
    may_score = threading.Event()

    def statement(turn):
        return says(MILD_BILL, hostile, [("tweet", hostile)]) if turn.seat == "expert_1" else says(BILL)

    show = stage(statement=statement, scores=lambda turn: may_score.wait() and marks(turn, 0.8))
    with (
        dashboard(home, FREEMIND_DEBATE_ROUNDS="1", **variables(show)) as address,
        chromium(address) as (page, strays),
    ):
        gauges = page.get_by_test_id("stMetricValue")
        page.goto(f"{address}/debate")
        page.get_by_role("button", name="Lancer").click()
        expect(page.get_by_text(hostile, exact=True)).to_be_visible()
        expect(gauges).to_have_text(["En cours", "Ouverture", "1 / 1", "—", "—"])
        may_score.set()
        expect(gauges).to_have_text(["À valider", "Validation", "1 / 1", "1,00", "0,60"])
        expect(page.get_by_text("Risque critique : 0,8")).to_be_visible()
        expect(page.get_by_role("heading", name="Votes")).to_be_visible()
        page.get_by_role("button", name="Approuver").click()
        expect(gauges.first).to_have_text("Approuvé")
        assert history(show.journal, "102")[0].source == "debate"

        may_score.clear()
        page.goto(f"{address}/debate?tweet=104")
        page.get_by_role("button", name="Lancer").click()
        until(lambda: show.experts.counts["expert_3", "scores"] == 2)
        page.get_by_role("button", name="Arrêter").click()
        expect(gauges.first).to_have_text("Arrêté")
        expect(page.get_by_text(hostile, exact=True)).to_be_attached()
        assert (show.last("104").requests, history(show.journal, "104"), strays) == (3, [], [])
        may_score.set()
        page.get_by_role("button", name="Reprendre").click()
        expect(gauges.first).to_have_text("À valider")


def test_a_press_while_the_room_is_drawn_stays_in_the_room(stage, home):
    """Until it hears that a page is complete, the browser sends the fields of the page before with each press."""
    show = stage()
    debate, slow = show.debate(), threading.Event()

    def connect(socket):
        def relay(frame):
            if slow.is_set() and ForwardMsg.FromString(frame).WhichOneof("type") == "script_finished":
                unheard.append(frame)
            else:
                socket.send(frame)

        socket.connect_to_server().on_message(relay)

    unheard = []
    with dashboard(home, **variables(show)) as address, chromium(address) as (page, _):
        page.route_web_socket("**/_stcore/stream", connect)
        page.goto(f"{address}/debate?new=102")
        opening = page.get_by_role("link", name="Ouvrir ce débat")
        expect(opening).to_be_visible()
        settle(page)
        slow.set()
        opening.click()
        until(lambda: page.wait_for_timeout(50) or unheard)
        slow.clear()
        page.get_by_role("button", name="Rejeter").click()
        expect(page.get_by_test_id("stMetricValue").first).to_have_text("Rejeté")
        assert page.url.endswith(f"?debate={debate.id}")


def test_what_a_person_chose_and_typed_stays_while_debates_move(stage, home):
    may_score = threading.Event()
    may_score.set()
    show = stage(scores=lambda turn: may_score.wait() and marks(turn, 0.8))
    home.alter("UPDATE tweets_enriched SET checker_status = 'fail' WHERE id IN ('103', '105')")
    with dashboard(home, **variables(show)) as address, chromium(address, width=1280) as (alice, _):
        bob = window(alice.context.browser, address, "Bob", width=390)
        bob.goto(f"{address}/debate?new=105")
        alice.goto(f"{address}/debate")
        chosen = alice.locator(".fm-main")
        expect(chosen).to_be_visible()
        first = chosen.inner_text()
        debate = show.debate()
        show.debate("103", "vote")
        for page in (alice, bob):
            expect(page.get_by_text("À valider", exact=True)).to_have_count(2)
            settle(page)
        assert (chosen.inner_text(), "rugby" in bob.locator(".fm-main").inner_text()) == (first, True)

        alice.locator(f".st-key-listed_{debate.id}").get_by_role("link").click()
        settle(alice)
        alice.get_by_text("Corriger le verdict").click()
        settle(alice)
        choose(alice, "Type de problème", "Résiliation")
        save = alice.get_by_role("button", name="Enregistrer ma correction")
        expect(save).to_be_enabled()
        settle(alice)
        alice.get_by_role("textbox", name="Note, ou question").click()
        alice.keyboard.type("Il veut")  # not sent yet: the field still has the focus

        may_score.clear()
        record.add(show.journal, debate.id, e.Silence())
        show.moderator().attend_in_background(debate.id)
        expect(save).to_be_disabled()
        alice.keyboard.type(" partir")
        may_score.set()
        expect(save).to_be_enabled()
        alice.keyboard.type(", pas payer")
        save.click()
        expect(alice.get_by_test_id("stMetricValue").first).to_have_text("Corrigé")
        expect(bob.get_by_text("Corrigé", exact=True)).to_be_visible()
    (saved,) = history(show.journal, "102")
    assert (saved.labels.type_probleme, saved.note) == ("resiliation", "Il veut partir, pas payer")
    assert len(show.last().every(e.Verdict)) == 2
    until(lambda: home.tweets()["102"]["type_probleme"] == "resiliation", 300)
