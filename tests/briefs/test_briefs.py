import json
from dataclasses import replace
from datetime import date

import pytest
from pypdf import PdfReader

from freemind_dagster.briefs import compose, prose, share
from freemind_dagster.briefs.approval import Reading
from freemind_dagster.domain.brief import Figure, Incident, Sentence
from freemind_dagster.storage.journal import brief_records, forgotten, reviews
from freemind_dagster.storage.journal.brief_records import Record
from freemind_dagster.storage.queries import current_tables
from tests.support import crowds
from tests.support.exports import tweet
from tests.support.homes import TestHome
from tests.support.model_server import Fail, Say, ScriptedServer
from tests.support.reviewing import BILLING

DAY = "2024-03-20"


def brief_of(home, day=DAY, week=False):
    with home.home.warehouse.read() as db:
        return compose.brief_of(db, home.home.journal, date.fromisoformat(day), week=week, gap_days=7)


def stored(home, column):
    return home.value(f"SELECT {column} FROM daily_briefs WHERE day = '{DAY}'")


@pytest.mark.slow
def test_a_days_brief_has_its_figures_incident_and_most_urgent_tweet(march_home, tmp_path):
    march_home.cli("brief", DAY, "--out", tmp_path / "brief.json")
    brief = json.loads((tmp_path / "brief.json").read_text(encoding="utf-8"))
    assert brief == json.loads(stored(march_home, "brief"))
    figures = {item["key"]: item["value"] for item in brief["items"] if item["kind"] == "figure"}
    expected = {"tweets": 16, "usual": 3, "type_panne": 13, "grave": 1, "redirected": 1, "median_delay": 26 * 60}
    assert figures.items() >= expected.items()
    assert (brief["status"], brief["theme"], brief["confidence"], brief["dropped"]) == ("draft", "Panne", "élevée", [])
    assert next(item["tweet_id"] for item in brief["items"] if item["kind"] == "quote") == "1"
    assert [step["team"] for step in brief["next_steps"]][:2] == ["Réseau", "Juridique"]


def test_a_week_stands_beside_the_one_before_and_a_gap_is_not_calm(march_home):
    assert "| Tweets de clients | 34 | 21 |" in march_home.cli("brief", DAY, "--week").out
    assert "contre 21 la semaine précédente (+62\u00a0%)" in brief_of(march_home, week=True).synthesis.key_points[0]
    inside, after = brief_of(march_home, "2024-03-27", week=True), brief_of(march_home, "2024-04-05", week=True)
    assert (inside.synthesis.theme, inside.synthesis.confidence) == ("Données manquantes", "faible")
    assert inside.evidence.figures == {}
    assert after.evidence.figures["tweets"].previous is None
    assert "du 25 mars 2024 au 4 avril 2024" in after.evidence.coverage_notes[0]


def test_what_the_imported_tweets_dont_confirm_is_dropped_and_listed(march_home):
    march_home.alter(
        """UPDATE tweets_enriched SET full_text = 'jamais écrit', first_reply_at = created_at WHERE id = '1';
           UPDATE incidents SET authors = 500"""
    )
    brief = brief_of(march_home)
    dropped = {one.key for one in brief.evidence.dropped}
    assert dropped == {"answered_24h", "median_delay", "tweet:1", "incident:2024-03-20T20"}
    text = share.as_markdown(brief)
    assert "Délai médian de réponse : 0 extrait, 1 560 au recalcul" in text
    assert not any(words in text for words in ("jamais écrit", "500", "sans incident"))
    assert brief.synthesis.confidence == "moyenne"


def test_a_tweet_stays_text_in_markdown_and_in_the_pdf(march_home, tmp_path):
    markdown = march_home.cli("brief", DAY).out
    assert r"😡🫠 \*gras\* \<b\>x\</b\> !\[i\](http\://127.0.0.1:9/a.png)" in markdown
    assert "\x1b" not in markdown
    march_home.cli("brief", DAY, "--out", tmp_path / "brief.PDF")
    text = " ".join(PdfReader(tmp_path / "brief.PDF").pages[0].extract_text().split())
    assert "[emoji] *gras* <b>x</b>" in text
    assert "[autre alphabet]" in text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["9999-12-31", "--week"], "from 2024-03-01 to 2024-04-06"),
        ([DAY, "--out", "brief.docx"], ".md, .json or .pdf"),
        ([DAY, "--out", "no/such/brief.md"], "folder that exists"),
    ],
)
def test_a_wrong_request_is_refused(march_home, arguments, cause):
    assert cause in march_home.cli("brief", *arguments, code=2).err


@pytest.mark.slow
def test_decisions_outlive_the_warehouse_and_an_approval_lapses_with_the_figures(march_home):
    journal = march_home.home.journal
    brief_records.strike(journal, brief_of(march_home).evidence, {"tweet:1", "flag_legal"}, "Ada")
    brief_records.decide(journal, brief_of(march_home).evidence, "approved", "Ada")
    march_home.add()
    assert march_home.changed_days() == [DAY]
    march_home.home.warehouse.delete()
    march_home.load(crowds.quiet("2024-04-07", 1), labeller=crowds.labeller())
    assert stored(march_home, "status") == "approved"
    text = march_home.cli("brief", DAY).out
    assert "Approuvée par Ada" in text
    assert not any(words in text + stored(march_home, "brief") for words in ("BROUILLON", "avocat", "Juridique"))
    answer = tweet(3, "C'est rétabli", "2024-04-06 10:00", "Freebox", in_reply_to="2024032019000")
    march_home.load([answer], labeller=crowds.labeller())
    assert stored(march_home, "status") == "draft"
    assert "a changé depuis la décision prise par Ada" in march_home.cli("brief", DAY).out


@pytest.mark.parametrize(("corrected", "kind"), [(1, "outage"), (7, "other")])
def test_a_correction_gives_at_once_the_brief_that_will_be_published(march_home, corrected, kind):
    journal = march_home.home.journal
    for number in range(corrected):
        reviews.add(journal, str(2024032019000 + number), BILLING, reviewer="Ada")
    with current_tables.read(march_home.home) as db:
        evidence = compose.brief_of(db, journal, date.fromisoformat(DAY), week=False, gap_days=7).evidence
    (incident,) = evidence.of_kind(Incident)
    assert (incident.looks_like, incident.panne_share, evidence.dropped) == (kind, (12 - corrected) / 12, [])
    brief_records.decide(journal, evidence, "approved", "Ada")
    march_home.load(labeller=crowds.labeller())
    assert stored(march_home, "status") == "approved"


def test_striking_never_moves_the_confidence(march_home):
    march_home.alter("UPDATE tweets_enriched SET confidence = 0.1")
    evidence = brief_of(march_home, "2024-03-19").evidence
    invented = Record(prose={evidence.digest: [{"text": "999 tweets.", "sources": ["tweets"]}]})
    assert compose.finish(evidence, invented).synthesis.confidence == "faible"
    for keys in ({"tweets"}, {"doubtful"}, {item.key for item in evidence.items}):
        synthesis = compose.finish(evidence, replace(invented, struck=keys)).synthesis
        assert (synthesis.confidence, len(synthesis.confidence_reasons)) == ("faible", 2)
        assert ("%" in synthesis.confidence_reasons[1]) == keys.isdisjoint({"doubtful"})


def test_a_second_press_adds_no_decision_and_a_stale_one_replaces_none(march_home):
    journal, reading = march_home.home.journal, Reading(brief_of(march_home).evidence, Record())
    reading.decide(journal, "rejected", "Ada", "Trop tôt")
    first = brief_records.last_id(journal)
    reading.decide(journal, "rejected", "Ada", "")
    with pytest.raises(brief_records.Overtaken):
        reading.decide(journal, "approved", "Bob", "")
    assert (brief_records.last_id(journal), brief_of(march_home).decision.note) == (first, "Trop tôt")


def test_a_day_is_unpublished_until_daily_briefs_shows_its_strikes_and_decision(march_home):
    journal = march_home.home.journal
    for act in (
        lambda evidence: brief_records.strike(journal, evidence, {"history"}, "Ada"),
        lambda evidence: brief_records.decide(journal, evidence, "rejected", "Ada"),
    ):
        act(brief_of(march_home).evidence)
        assert current_tables.unpublished_days(march_home.home) == [date.fromisoformat(DAY)]
        march_home.load(labeller=crowds.labeller())
        assert current_tables.unpublished_days(march_home.home) == []


def test_prose_may_give_a_long_delay_in_days_or_in_hours(march_home):
    delay = Figure(key="median_delay", text="Délai", value=312 * 60)
    evidence = brief_of(march_home).evidence.model_copy(update={"items": [delay]})
    sentences = [{"text": text, "sources": [delay.key]} for text in ("En 13 jours.", "En 312 h.", "En 14 jours.")]
    assert [one.what for one in prose.validated(evidence, sentences).dropped] == ["Phrase 3 du modèle"]


@pytest.mark.slow
def test_other_days_are_reworked_only_when_they_depend_on_the_change(march_home, march, tmp_path):
    assert march_home.load(crowds.quiet("2024-04-07", 1), labeller=crowds.labeller()).tally["briefs"] == 1
    # The outage now ends on the 21st, and the gap is no longer one.
    late = [*crowds.burst("2024-03-20 21", 8), *crowds.burst("2024-03-20 23", 8), *crowds.quiet("2024-03-30", 1)]
    march_home.load(late, labeller=crowds.labeller())
    whole = TestHome(tmp_path / "whole")
    whole.load([*late, *crowds.quiet("2024-04-07", 1), *march], labeller=crowds.labeller())
    assert march_home.rows("FROM daily_briefs ORDER BY day") == whole.rows("FROM daily_briefs ORDER BY day")
    assert whole.value("SELECT count(*) FROM daily_briefs WHERE theme = 'Panne'") == 2


def test_a_sentence_is_kept_only_if_its_sources_hold_its_numbers_and_quotations(march_home):
    evidence = brief_of(march_home).evidence
    kept = [
        ("Le 20 mars 2024, 16 tweets sont arrivés.", ["tweets"]),
        ("100 % des tweets de 12 clients parlent de panne.", ["incident:2024-03-20T20"]),
        ("Un client écrit « quelle honte ».", ["tweet:1"]),
    ]
    dropped = [
        ("17 tweets sont arrivés.", ["tweets"]),
        ("16 tweets sont graves.", ["grave"]),
        ("Le volume monte de 16 %.", ["tweets"]),
        ("20 tweets sont arrivés.", ["tweets"]),
        ("Des centaines de clients ont écrit.", ["tweets"]),
        ("Un client écrit « quel scandale ».", ["tweet:1"]),
        ("Voir https://exemple.test.", ["tweets"]),
        ("Tout va bien.", []),
        ("Tout va mal.", ["invented"]),
    ]
    checked = prose.validated(evidence, [{"text": text, "sources": sources} for text, sources in kept + dropped])
    assert [sentence.text for sentence in checked.of_kind(Sentence)] == [text for text, _ in kept]
    assert len(checked.dropped) == len(dropped)


@pytest.mark.slow
def test_prose_is_paid_for_once_and_forgotten_with_the_tweet_that_it_quotes(march_home):
    sentences = [
        {"texte": "Un client écrit « j'appelle mon avocat ».", "sources": ["tweet:1"]},
        {"texte": "Il y a eu 999 tweets.", "sources": ["tweets"]},
    ]
    with ScriptedServer(lambda call: Say(json.dumps({"phrases": sentences}))) as server:
        texts = [march_home.cli("brief", DAY, "--brief-prose", "true", *server.flags("openai")).out for _ in range(2)]
    assert (len(server.calls), texts[0]) == (1, texts[1])
    assert "Un client écrit" in texts[0]
    assert "Il y a eu" not in texts[0]
    assert "Phrase 2 du modèle : le nombre 999" in texts[0]
    forgotten.add(march_home.home.journal, forgotten.People.named(["furieux", "foule_2024032019_0"]))
    march_home.add()
    assert b"avocat" not in march_home.home.journal.path.read_bytes()
    left = str(march_home.rows("FROM incidents") + march_home.rows("FROM daily_briefs"))
    assert "avocat" not in left
    assert "2024032019000" not in left
    assert march_home.value("SELECT authors FROM incidents") == 11


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "calls", "with_prose"),
    [
        (Say('{"phrases": [{"texte": "3 tweets.", "sources": ["tweets"]}]}'), 2, 2),
        (Say('{"phrases": [3]}'), 1, 0),
        (Fail(401), 1, 0),
    ],
)
def test_a_run_asks_for_prose_on_recent_days_only_and_does_without(march_home, answer, calls, with_prose):
    with ScriptedServer(lambda call: answer) as server:
        run = march_home.load(labeller=crowds.labeller(), brief_prose=True, **server.settings("ollama"))
    assert (run.published, len(server.calls)) == (True, calls)
    assert march_home.value("""SELECT count(*) FROM daily_briefs WHERE contains(brief, '"sentence"')""") == with_prose
