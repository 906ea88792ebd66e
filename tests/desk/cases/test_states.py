from datetime import UTC, datetime, timedelta

import pytest

from freemind_dagster.desk.cases import queue
from freemind_dagster.settings import load_settings
from tests.support import crowds
from tests.support.cases import HELP, REDIRECT, case_of, change, desk, groups, listed, load, reply, said
from tests.support.exports import tweet


def test_a_case_is_one_customers_useful_tweets_until_fourteen_days_pass(home):
    load(
        home,
        said(1, "03-01"),
        said(2, "03-14", "ANNE", in_reply_to=77),
        said(3, "03-20", text="hors sujet"),
        said(4, "03-28"),
        said(5, "03-02", "bruno"),
        said(6, "03-02", ""),
        said(7, "03-03", ""),
        said(8, "03-03", "carl", "hors sujet : envie de mourir"),
        said(10, "03-03", "dora", "hors sujet : le bloc d'alimentation a fondu"),
        said(9, "03-03", "Free_1337", "Incident en cours"),
    )
    assert groups(home) == [["1", "2"], ["10"], ["4"], ["5"], ["6"], ["7"], ["8"]]
    assert listed(home)[0]["tweet_ids"] == ["8"]
    load(home, case_days=15)
    assert home.value("SELECT tweet_ids FROM cases WHERE customer = 'anne'") == ["1", "2", "4"]


def test_replies_move_a_case_on_and_a_new_tweet_reopens_it(home):
    acknowledged = "Nous avons rencontré une perturbation hier soir. Si cela persiste, contactez-nous."
    about_it = "Retrouvez-moi sur Messenger pour faire le point sur la panne en cours"
    load(
        home,
        *(said(number, "03-04", f"client{number}") for number in range(1, 9)),
        said(9, "03-04", "client9", "envie de mourir"),
        *(reply(10 + to, to, "03-04", text) for to, text in enumerate((REDIRECT, HELP, acknowledged, about_it), 1)),
        *(reply(15, 5, "03-04", HELP), said(25, "03-05", "client5")),
        *(said(26, "03-04", "client6", hour="10:05"), reply(16, 6, "03-04", HELP)),
        reply(19, 9, "03-04", HELP),
    )
    assert {case["tweet_ids"][0]: case["status"] for case in listed(home)} == {
        **dict.fromkeys("149", "en_attente"),
        **dict.fromkeys("236", "resolu"),
        **dict.fromkeys("578", "ouvert"),
    }
    assert sorted(case["tweet_ids"][0] for case in listed(home, "queue")) == list("145789")
    assert case_of(home, 5)["waiting_since"] == datetime(2024, 3, 5, 10, tzinfo=UTC)


def test_a_person_outranks_the_reply_that_they_saw_but_not_the_next_one(home):
    load(home, said(1, "03-04"), reply(11, 1, "03-04", HELP), said(2, "03-04", "bruno"), said(3, "03-04", "carl"))
    change(home, 1, status="ouvert")
    change(home, 2, status="en_attente")
    change(home, 3, status="resolu")
    load(home, reply(12, 2, "03-05", HELP), reply(13, 3, "03-05", REDIRECT))
    assert [case_of(home, name)["status"] for name in "123"] == ["ouvert", "resolu", "resolu"]


def test_untouched_cases_lapse_as_the_newest_tweet_moves_and_only_those_concerned_are_grouped_again(home):
    load(
        home,
        *(said(1, "03-01"), said(2, "03-01", "bruno"), said(3, "03-01", "carl"), said(4, "03-01", "dora")),
        *(reply(12, 2, "03-01", REDIRECT), reply(14, 4, "03-01", HELP), said(5, "03-20", "emma")),
        tweet(6, at="2099-01-01 10:00", by="futur"),
    )
    change(home, 3, note="à suivre")
    assert load(home, said(7, "03-30", "fred")).tally["case_customers"] == 6
    assert listed(home, "missed") == []
    assert load(home, said(8, "04-01", "gina")).tally["case_customers"] == 4
    assert [case_of(home, name)["status"] for name in "12345"] == ["expire", "expire", "ouvert", "resolu", "ouvert"]
    assert [case["tweet_ids"] for case in listed(home, "missed")] == [["1"]]
    change(home, 1, owner="Alice")
    assert case_of(home, 1)["status"] == "ouvert"
    load(home, case_lapse_days=60)
    assert home.value("SELECT count(*) FROM cases WHERE status = 'expire'") == 0


def test_the_deadline_follows_harm_and_the_wait_adds_to_priority(home):
    telecare = "Bonjour, la téléassistance de ma mère ne fonctionne plus"
    load(home, said(1, "03-04", text=telecare), said(2, "03-04", "bruno"), said(3, "03-04", "carl", hour="13:00"))
    urgent, plain = case_of(home, 1), case_of(home, 2)
    assert [(case["urgency"], case["due_at"] - case["opened_at"], case["late"]) for case in (urgent, plain)] == [
        ("urgente", timedelta(hours=2), True),
        ("normale", timedelta(hours=24), False),
    ]
    load(home, said(4, "03-08", "dora"))
    waited = case_of(home, 2)
    assert (waited["priority"], waited["due_at"], waited["late"]) == (plain["priority"] + 6, plain["due_at"], True)
    assert waited["reason"] == plain["reason"] + " ; attend depuis plus de 3 jours"
    settings = load_settings(home=home.root)
    assert [case["tweet_ids"] for case in queue.late_urgent(settings)] == [["1"]]
    change(home, 1, status="en_attente", owner="alice")
    assert queue.late_urgent(settings) == []
    with desk(home, "Alice") as opened:
        assert opened.counts() == {"queue": 4, "mine": 1, "unowned": 3, "late": 2, "missed": 0, "resolved": 0, "all": 4}


def test_while_tweets_keep_coming_lateness_is_by_the_clock(home):
    at = datetime.now(UTC).replace(tzinfo=None) - timedelta(hours=3)
    load(home, tweet(1, "la téléalarme est muette", at.isoformat(" ", "seconds")))
    assert case_of(home, 1)["late"]


@pytest.mark.slow
def test_an_incidents_cases_are_handled_together(march_home):
    incident = march_home.rows("FROM incidents ORDER BY authors DESC")[0]
    struck = listed(march_home, "queue", incident=incident["incident_id"])
    assert {case["incident_id"] for case in struck} == {incident["incident_id"]}
    assert len(struck) == incident["authors"]
    with march_home.home.lock(print):
        march_home.cli("cases", "set", "--incident", incident["incident_id"], "--status", "resolu")
    march_home.load(labeller=crowds.labeller())
    assert march_home.value("SELECT count(*) FROM cases WHERE acted_at IS NOT NULL AND status = 'resolu'") == len(
        struck
    )
