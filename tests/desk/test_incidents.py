import json
from datetime import date, timedelta
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from freemind_dagster.desk import bursts, incidents
from freemind_dagster.pipeline.distributed import cores
from freemind_dagster.storage.queries import incidents as stored
from freemind_dagster.storage.queries.coverage import Coverage, Gap
from freemind_dagster.storage.queries.incidents import Hour
from tests.support import crowds
from tests.support.exports import tweet

START = date(2024, 1, 1)


def episodes(counts, gaps=(), min_authors=5):
    """`counts` gives the customers of each hour from START."""
    hours = [Hour(at, START + timedelta(days=at // 24), at % 24, n) for at, n in enumerate(counts) if n]
    covered = Coverage(START, START + timedelta(days=len(counts) // 24), gaps)
    return [(one.first, one.last) for one in bursts.detect(hours, covered, min_authors)]


def test_the_same_count_is_a_burst_at_night_and_not_at_noon():
    day = [1] * 7 + [20] * 17
    counts = day * 21
    counts[20 * 24 + 3] = counts[20 * 24 + 12] = 24
    assert episodes(counts) == [(20 * 24 + 3, 20 * 24 + 3)]


def test_close_bursts_merge_and_one_outage_does_not_hide_the_next():
    counts = [1] * 24 * 12
    for at in (200, 203, 224, 248):
        counts[at] = 300 if at < 240 else 12
    assert episodes(counts) == [(200, 203), (224, 224), (248, 248)]


def test_a_gap_is_left_out_of_the_baseline():
    counts = [8] * 24 * 8 + [0] * 24 * 20 + [8] * 24 * 3
    assert episodes(counts, [Gap(START + timedelta(days=8), START + timedelta(days=27))]) == []
    assert episodes(counts)


@pytest.mark.parametrize("usual", [0, 1, 40])
def test_a_burst_is_found_in_an_export_of_one_day(usual):
    assert episodes([usual] * 10 + [usual * 5 + 12] + [usual] * 13) == [(10, 10)]


@given(st.lists(st.sampled_from([0, 0, 1, 2, 4, 9, 60]), max_size=300), st.integers(2, 12))
def test_episodes_are_apart_and_each_has_enough_customers(counts, min_authors):
    found = episodes(counts, min_authors=min_authors)
    assert all(max(counts[first : last + 1]) >= min_authors for first, last in found)
    assert all(later[0] - earlier[1] > 3 for earlier, later in pairwise(found))


@pytest.mark.slow
def test_an_incident_says_what_it_looks_like_and_only_distinct_customers_make_one(march_home):
    march_home.load(
        [
            tweet(10, "Interruption de service en Bretagne", "2024-03-20 20:30", "Free_1337"),
            tweet(11, "Voici notre nouvelle box !", "2024-03-12 08:00", "free"),
            *crowds.burst("2024-03-12 14", 9, "trop chère", in_reply_to=11),
            *crowds.burst("2024-03-14 14", 9, "quelle histoire", quoted_status=999),
            *(row | {"screen_name": "bavard"} for row in crowds.burst("2024-03-16 14", 30)),
            *(row | {"screen_name": "Freebox"} for row in crowds.burst("2024-03-17 14", 30, in_reply_to=1)),
        ],
        labeller=crowds.labeller(),
    )
    advert, viral, outage = json.loads(march_home.cli("incidents", "--json").out)
    assert (advert["kind"], advert["parent_text"], advert["parent_share"]) == (
        "advert",
        "Voici notre nouvelle box !",
        1,
    )
    assert (viral["kind"], viral["parent_id"], viral["notice_id"]) == ("viral", "999", None)
    assert (outage["started_at"], outage["ended_at"]) == ("2024-03-20T20:00:00+01:00", "2024-03-20T21:00:00+01:00")
    assert (outage["kind"], outage["authors"], outage["panne_share"], outage["notice_id"]) == ("outage", 12, 1, "10")
    assert (outage["places"], len(outage["examples"])) == (["Rennes"], 3)
    assert viral["terms"] == ["histoire"]
    table = march_home.cli("incidents", "--from", "2024-03-15")
    assert [line[:16] for line in table.out.splitlines()[2:]] == ["2024-03-20 20:00"]
    assert "from 2024-03-25 to 2024-04-04" in table.err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("late", "described_again"),
    [
        (tweet(20, "@free un avis", "2024-03-02 10:00"), 0),
        (tweet(20, "@free un avis", "2024-04-06 10:00"), 0),
        (tweet(20, "@free coupure de la fibre", "2024-03-18 10:00"), 1),
        (tweet(20, "@free coupure aussi", "2024-03-20 19:30"), 1),
        (tweet(20, "Interruption de service en Bretagne", "2024-03-21 05:00", "Free_1337"), 1),
        (tweet(11, "Voici notre nouvelle box !", "2024-03-02 08:00", "free"), 1),
    ],
    ids=["long before", "long after", "among those compared", "inside", "a notice", "the parent"],
)
def test_only_the_incidents_that_a_late_tweet_can_change_are_described_again(
    march_home, monkeypatch, late, described_again
):
    monkeypatch.setattr(stored, "TEXTS_READ", 8)
    monkeypatch.setattr(
        stored, "posts", lambda db, spans, days, real=stored.posts: read.extend(spans) or real(db, spans, days)
    )
    read = []
    march_home.load(
        crowds.burst("2024-03-12 14", 9, "trop chère", in_reply_to=11), labeller=crowds.labeller(), relabel=True
    )
    read.clear()
    march_home.load([late], labeller=crowds.labeller())
    assert len(read) == described_again
    kept = march_home.rows("FROM incidents")
    march_home.load(labeller=crowds.labeller(), relabel=True)
    assert (len(kept), kept) == (2, march_home.rows("FROM incidents"))


@pytest.mark.slow
def test_incidents_described_on_other_cores_are_the_same(march_home, monkeypatch):
    march_home.load(crowds.burst("2024-03-12 14", 9, "trop chère", in_reply_to=11), labeller=crowds.labeller())
    here, spread = march_home.rows("FROM incidents"), []
    monkeypatch.setattr(incidents, "_WORTH_SPREADING", 1)
    monkeypatch.setattr(incidents, "_AT_A_TIME", 1)
    monkeypatch.setattr(cores, "spread", lambda *given, real=cores.spread: spread.append(given) or real(*given))
    march_home.alter("DELETE FROM incidents")
    march_home.load(labeller=crowds.labeller(), relabel=True)
    assert (len(spread), len(here)) == (1, 2)
    assert march_home.rows("FROM incidents") == here


@pytest.mark.slow
def test_a_changed_setting_reworks_the_incidents_and_their_briefs(march_home):
    march_home.load(labeller=crowds.labeller(), incident_min_authors=13)
    assert march_home.value("SELECT count(*) FROM incidents") == 0
    assert march_home.value("SELECT count(*) FROM daily_briefs WHERE theme = 'Panne'") == 0


@pytest.mark.slow
def test_the_webhook_hears_once_of_a_recent_incident_even_if_it_grows_or_is_rebuilt(march_home):
    with crowds.webhook() as server:

        def load(*rows):
            march_home.load(*rows, labeller=crowds.labeller(), webhook_url=server.url)

        load(crowds.burst("2024-04-06 19", 10))
        load(crowds.burst("2024-04-06 18", 9) + crowds.burst("2024-04-06 20", 9))
        march_home.home.warehouse.delete()
        load()
    assert march_home.rows("SELECT authors FROM incidents ORDER BY day") == [{"authors": 12}, {"authors": 28}]
    (call,) = server.calls
    assert (call["incident_id"], call["authors"], call["kind"]) == ("2024-04-06T21", 10, "outage")
    assert "10 clients" in call["text"]


@pytest.mark.slow
@pytest.mark.parametrize("status", [503, 0])
def test_a_webhook_that_is_down_fails_no_run_and_is_tried_again(march_home, capsys, status):
    with crowds.webhook() as server:
        server.status = status
        run = march_home.load(crowds.burst("2024-04-06 19", 10), labeller=crowds.labeller(), webhook_url=server.url)
        said = capsys.readouterr().out
        assert run.published
        assert "was not announced" in said
        assert "s3cret" not in said
        server.status = 200
        assert not march_home.load(labeller=crowds.labeller(), webhook_url=server.url).published
    assert len(server.calls) == 1


@pytest.mark.slow
def test_only_an_incident_accounts_own_word_of_a_new_fault_opens_an_incident(march_home):
    march_home.load(
        [
            tweet(30, "Une coupure de fibre touche Figeac (46).", "2024-03-05 09:20", "Free_1337"),
            tweet(31, "Incident dans le Gard : le service est rétabli.", "2024-03-08 09:20", "Free_1337"),
            tweet(32, "Maintenance programmée cette nuit à Lyon.", "2024-03-10 09:20", "Free_1337"),
            tweet(33, "RT @Free_1337: Un incident touche Laon.", "2024-03-12 09:20", "Freebox"),
            tweet(34, "Le match sans coupure, c'est chez nous !", "2024-03-14 09:20", "free"),
            tweet(35, "Une panne dans le Lot, c'est officiel.", "2024-03-16 09:20", "plaisantin"),
        ],
        labeller=crowds.labeller(),
    )
    opened, burst = json.loads(march_home.cli("incidents", "--json").out)
    assert (opened["incident_id"], opened["kind"], opened["tweet_ids"]) == ("2024-03-05T10", "outage", [])
    assert (burst["title"], len(burst["tweet_ids"])) == ("Une panne probable touche Internet à Rennes.", 12)
    (brief,) = march_home.rows("FROM daily_briefs WHERE day = '2024-03-05'")
    assert brief["subject"].startswith("Une panne annoncée par l’opérateur touche Internet dans le Lot, le 05/03")
    assert brief["dropped"] == 0
