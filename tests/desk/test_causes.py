"""How tweets are shared out among incidents. No warehouse: the posts are given."""

from collections import Counter
from datetime import datetime
from itertools import count

from hypothesis import given
from hypothesis import strategies as st

from freemind_dagster.desk import incident_groups, incident_leads, incidents, terms, wording
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.storage.queries.coverage import Coverage
from freemind_dagster.storage.queries.incidents import Hour, Notice, Post, Reports

MIDNIGHT = datetime(2024, 5, 29, tzinfo=DAY_ZONE).timestamp()
_ids = count()


def post(hour, *places, outage=True, parent=None, id=None):
    """`hour` is counted from the midnight of 29 May, and may have a fraction."""
    at, id = MIDNIGHT + hour * 3600, id or str(next(_ids))
    return Post(at, id, int(at // 3600), f"client_{id}", outage, parent, list(places))


def crowd(hour, size, *places, over=0.25, **more):
    return [post(hour + over * n / size, *places, **more) for n in range(size)]


def notice(hour, *places, sign="notice", id=None):
    at = MIDNIGHT + hour * 3600
    return Notice(at, id or f"n{next(_ids)}", int(at // 3600), sign, list(places))


ORDINARY = [post(-24 * day + hour, outage=hour > 12) for day in range(1, 29) for hour in (9, 11, 13, 15, 18, 21)]


def found(posts, notices=(), usual=ORDINARY):
    posts = sorted([*usual, *posts])
    when = {hour: datetime.fromtimestamp(hour * 3600, DAY_ZONE) for hour in incident_groups.per_hour(posts)}
    hours = [Hour(at, when[at].date(), when[at].hour, n) for at, n in incident_groups.per_hour(posts).items()]
    reports = Counter((one.places[0], one.hour) for one in posts if one.places)
    covered = Coverage(hours[0].day, hours[-1].day, [])
    stretches = incident_leads.stretches(hours, covered, [Reports(*key, n) for key, n in reports.items()], notices, 5)
    return [
        row
        for one in stretches
        for _, row in incidents._figures_of_all(one, [p for p in posts if one.first <= p.hour <= one.last])
    ]


def lists(rows):
    return {row["incident_id"][11:]: set(row["tweet_ids"]) for row in rows}


def ids(posts):
    return {one.id for one in posts}


def start(row):
    return f"{row['started_at'].astimezone(DAY_ZONE):%H:%M}"


def test_a_thread_and_an_outage_in_the_same_hour_are_two_and_the_smaller_has_a_suffix():
    thread = crowd(20, 6, outage=False, parent="blague") + crowd(20, 6, parent="blague")
    for outage in (crowd(20.3, 8, "Lille"), crowd(20.3, 8)):
        assert lists(found(thread + outage)) == {"20": ids(thread), "20-2": ids(outage)}


def test_a_local_outage_after_a_burst_is_its_own_incident_with_the_replies_that_name_no_place():
    burst, named = (
        crowd(20, 12),
        [post(23.1, "Lille", id="premier"), post(23.4, "Roubaix", outage=False), post(23.6, "Nord")],
    )
    replies = [post(23.7, parent="premier", outage=False, id="pareil"), post(24.5, "Wazemmes", parent="pareil")]
    elsewhere = post(23.8, "Brest", parent="premier")
    assert lists(found([*burst, *named, *replies, elsewhere])) == {"20": ids(burst), "23": ids(named + replies)}


def test_a_national_outage_stays_one_and_lists_every_place_by_its_customers():
    towns = ["Amiens", "Brest", "Caen", "Dijon", "Metz", "Nancy", "Pau"]
    posts = [*crowd(20, 9), *crowd(20.1, 6, "Toulouse"), *crowd(20.1, 5, "Rennes"), *(post(20.05, t) for t in towns)]
    (row,) = found([*posts, post(20.2, "Haute-Garonne")])
    assert list(zip(row["places"], row["place_authors"], strict=True))[:3] == [
        ("Haute-Garonne", 7),
        ("Toulouse", 6),
        ("Rennes", 5),
    ]
    assert len(row["places"]) == 10


def test_a_slow_outage_is_found_by_its_place_unless_that_place_is_always_named():
    slow = [post(hour, name) for hour, name in zip(range(8, 20, 2), ["Annecy", "Haute-Savoie"] * 3, strict=True)]
    (row,) = found(slow)
    assert (row["incident_id"], row["found_by"], set(row["tweet_ids"])) == ("2024-05-29T08", "place", ids(slow))
    assert found([post(one.at / 3600 - MIDNIGHT / 3600, town) for one, town in zip(slow, "ABCDEF", strict=True)]) == []
    assert found([one._replace(is_outage=False) for one in slow]) == []
    always = [one._replace(places=["Annecy"]) for one in ORDINARY]
    assert [row for row in found(slow, usual=always) if row["day"].day == 29] == []


@given(st.integers(0, 3), st.integers(12, 80), st.floats(0.3, 1.5))
def test_the_onset_is_the_quarter_of_an_hour_and_ordinary_tweets_before_it_are_left_out(quarter, size, hours):
    burst = crowd(19 + quarter / 4, size, over=hours)
    (row,) = found([post(17.1), post(17.9), *crowd(18, 3, over=0.2), *burst] if size > 40 else [post(18.1), *burst])
    assert start(row) == f"19:{15 * quarter:02}"


def test_a_notice_opens_an_incident_that_its_updates_and_its_customers_join():
    first, there = notice(10.3, "Lot"), [post(9.6, "Cahors"), post(11, parent="annonce", outage=False)]
    notices = [first._replace(id="annonce"), notice(13, "Cahors"), notice(16, "Lot", sign="update")]
    (row,) = found([*there, post(11, "Brest"), post(12)], notices)
    assert (row["found_by"], row["notice_id"], set(row["tweet_ids"])) == ("notice", "annonce", ids(there))
    assert start(row) == "09:30"
    assert found([], [notice(16, "Lot", sign="update")]) == []


def test_a_notice_confirms_an_outage_in_its_area_and_no_other():
    outage = crowd(20, 12, "Rennes")
    assert [row["notice_id"] for row in found(outage, [notice(21, "Bretagne", id="n")])] == ["n"]
    rows = found(outage, [notice(20.5, "Gard", id="n")])
    assert [(row["incident_id"][11:], row["notice_id"], row["authors"]) for row in rows] == [
        ("20", None, 12),
        ("20-2", "n", 0),
    ]


def test_a_trackers_count_opens_an_incident_only_when_customers_bear_it_out():
    tracker, customers = notice(12, "Savoie", sign="tracker"), [post(12.2 + n * 0.55) for n in range(12)]
    assert (found(customers), found(customers[:2], [tracker])) == ([], [])
    (row,) = found([*customers, post(14, "Brest")], [tracker])
    assert (row["found_by"], row["notice_id"], set(row["tweet_ids"])) == ("tracker", None, ids(customers))


_PLACES = st.sampled_from([(), (), ("Lille",), ("Nord",), ("Brest",), ("Bretagne",), ("Ailleurs",)])
_HOURS = st.floats(0, 30)
_CROWDS = st.tuples(
    _HOURS, st.integers(1, 14), _PLACES, st.floats(0, 5), st.booleans(), st.sampled_from([None, "a", "b"])
)


@given(
    st.lists(_CROWDS, max_size=7),
    st.lists(st.tuples(_HOURS, _PLACES, st.sampled_from(["notice", "update", "tracker"])), max_size=3),
)
def test_no_tweet_is_in_two_incidents_and_every_burst_keeps_its_id(crowds, notices):
    posts = [
        p
        for at, n, where, over, outage, to in crowds
        for p in crowd(at, n, *where, over=over, outage=outage, parent=to)
    ]
    rows = found(posts, sorted(notice(at, *where, sign=sign) for at, where, sign in notices))
    members, names = [id for row in rows for id in row["tweet_ids"]], [row["incident_id"] for row in rows]
    assert (len(members), len(names)) == (len(set(members)), len(set(names)))
    plain = found([one._replace(places=[], parent=None) for one in posts])
    assert {row["incident_id"] for row in plain} <= set(names)
    at = {one.id: one.at for one in [*ORDINARY, *posts]}
    assert all(r["started_at"].timestamp() <= at[id] < r["ended_at"].timestamp() for r in rows for id in r["tweet_ids"])


def test_a_title_says_what_happened_and_holds_no_word_that_a_tweet_planted():
    def title(kind, texts, places=(), context=""):
        row = {
            "kind": kind,
            "found_by": "burst",
            "notice_id": None,
            "authors": 6,
            "topics": terms.topics(texts, context),
        }
        return wording.title(row | {"places": list(places), "place_authors": [4] * len(places)})

    assert (
        title("outage", ["plus de TV"] * 6, ["Dupont", "Le Havre"])
        == "Une panne probable touche la télévision au Havre."
    )
    assert title("other", ["encore une hausse"] * 3 + ["bof"] * 3) == "Une hausse de prix fait réagir des clients."
    assert title("viral", ["quoi ?"] * 6, context="Des IBAN en vente").startswith("Une possible fuite de données")
    assert title("viral", ["ma facture"] * 2 + ["bof"] * 4) == "Un tweet très repris fait réagir des clients."
