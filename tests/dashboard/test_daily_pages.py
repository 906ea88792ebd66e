import pytest

from tests.support.browser import click, open_view, shown

pytestmark = pytest.mark.slow

DAY = "2024-03-20"


def test_the_triage_shows_reasons_and_can_hide_what_has_a_reply(march_home, monkeypatch):
    app = open_view("triage", march_home, monkeypatch, day=DAY)
    assert "1. recours juridique : « avocat » gravité 8 simple renvoi en privé après 26" in shown(app)
    assert "<b>x</b>" in shown(app)
    app.toggle(key="hide_answered").set_value(True).run()
    assert "avocat" not in shown(app)
    assert "sans réponse dans cet export après" in shown(app)


def test_a_day_in_a_gap_says_so_and_a_wrong_day_opens_the_last(march_home, monkeypatch):
    assert "pas une période calme" in shown(open_view("triage", march_home, monkeypatch, day="2024-03-28"))
    assert "6 avril 2024" in shown(open_view("triage", march_home, monkeypatch, day="demain"))


def test_the_incidents_page_describes_the_latest(march_home, monkeypatch):
    app = open_view("incidents", march_home, monkeypatch)
    assert app.dataframe[0].value["Clients"].tolist() == [12]
    assert "Lieux cités Rennes" in shown(app)


def test_the_replies_page_has_delays_and_histories(march_home, monkeypatch):
    app = open_view("replies", march_home, monkeypatch)
    assert [metric.value for metric in app.metric][:2] == ["91", "26\u00a0h"]
    app.text_input(key="customer").set_value("@Furieux").run()
    assert "avocat" in shown(app)


def box(app, item):
    return next(box for box in app.checkbox if box.key.endswith(f"keep:{item}"))


def test_a_person_strikes_approves_reopens_and_rejects(march_home, monkeypatch):
    app = open_view("briefs", march_home, monkeypatch, day=DAY)
    box(app, "tweet:1").uncheck()  # it arrives together with the press
    click(app, "Approuver")
    text = march_home.cli("brief", DAY).out
    assert "Approuvée par" in text
    assert "avocat" not in text
    assert box(app, "tweet:1").disabled
    click(app, "Remettre en brouillon")
    box(app, "tweet:1").check().run()
    app.text_input[0].set_value("À revoir")
    click(app, "Rejeter")
    assert all(words in march_home.cli("brief", DAY).out for words in ("REJETÉE", "À revoir", "avocat"))


def test_figures_that_changed_behind_the_screen_are_not_approved(march_home, monkeypatch):
    app = open_view("briefs", march_home, monkeypatch, day=DAY, week="1")
    march_home.alter("UPDATE tweets_enriched SET score_gravite = 6 WHERE id = '1'")
    click(app, "Approuver")
    assert "BROUILLON : la synthèse a changé" in shown(app)


def test_a_stale_tab_neither_approves_over_a_strike_nor_strikes_under_an_approval(march_home, monkeypatch):
    one, other = (open_view("briefs", march_home, monkeypatch, day=DAY) for _ in range(2))
    box(one, "tweet:1").uncheck().run()
    click(other, "Approuver")
    assert "vient de rayer" in shown(other)
    assert (box(other, "tweet:1").value, "BROUILLON" in shown(other)) == (False, True)
    click(other, "Approuver")
    box(one, "grave").uncheck().run()
    assert "vient de décider" in shown(one)
    assert (box(one, "grave").value, "Approuvée par" in shown(one)) == (True, True)
