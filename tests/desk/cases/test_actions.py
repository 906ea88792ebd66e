import json
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from freemind_dagster.desk.cases import actions
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.labels import OPERATOR_REPLY, Labels
from freemind_dagster.review import decisions
from tests.support.cases import HELP, REDIRECT, case_of, change, dossier, groups, listed, load, reply, said, shown
from tests.support.homes import TestHome

TABLE = "FROM cases ORDER BY case_id"


@pytest.fixture(scope="module")
def _original(tmp_path_factory):
    home = TestHome(tmp_path_factory.mktemp("cases") / "home")
    load(home, said(101, "03-10"), said(102, "03-12"), said(103, "03-11", "bruno"), said(104, "02-15"))
    return home


@pytest.fixture
def home(home, _original):
    shutil.copytree(_original.root, home.root)
    return home


def state(home, name):
    case = case_of(home, name)
    return case["status"], case["owner"]


def test_an_action_shows_at_once_reaches_the_table_and_survives_a_rebuild(home):
    change(home, 101, status="en_attente", owner="  Alice  B ", note="rappel demandé")
    assert state(home, 102) == ("en_attente", "Alice B")
    before = listed(home)
    load(home)
    published = home.rows(TABLE)
    assert [(row["status"], row["owner"]) for row in published if row["owner"]] == [("en_attente", "Alice B")]
    assert (listed(home), home.changed_days()) == (before, [])
    home.home.warehouse.delete()
    load(home)
    assert home.rows(TABLE) == published
    assert [(one["actor"], one["note"]) for one in dossier(home, 101).history] == [("Alice", "rappel demandé")]


def test_a_late_import_changes_nothing_and_a_new_tweet_reopens_with_the_same_id_and_owner(home):
    change(home, 101, status="resolu", owner="Alice")
    touched, untouched = case_of(home, 101)["case_id"], case_of(home, 103)["case_id"]
    load(home, said(105, "02-27"), said(106, "03-11"), said(107, "03-01", "bruno"))
    assert case_of(home, touched)["tweet_ids"] == ["104", "105", "101", "106", "102"]
    assert (case_of(home, 104)["case_id"], *state(home, 104)) == (touched, "resolu", "Alice")
    assert case_of(home, untouched)["tweet_ids"] == ["107", "103"]
    load(home, said(108, "03-20"))
    assert (case_of(home, 108)["case_id"], *state(home, 108)) == (touched, "ouvert", "Alice")


def test_resolving_does_not_cover_a_tweet_that_came_after_the_page_was_drawn(home):
    case, seen = shown(home, 101)
    load(home, said(105, "03-13"))
    actions.change(home.home.journal, [case], "Alice", seen, status="resolu")
    assert state(home, 101) == ("ouvert", None)


def test_a_tweet_found_not_useful_leaves_the_queue_unless_somebody_is_on_its_case(home):
    change(home, 104, owner="Alice")
    decisions.decide(home.home.journal, dict.fromkeys(("103", "104"), Labels(**OPERATOR_REPLY)), reviewer="Bob", seen=0)
    load(home)
    assert groups(home) == [["101", "102"], ["104"]]


def test_of_several_who_take_a_case_at_once_one_gets_it_and_the_others_are_told(home):
    case, seen = shown(home, 101)

    def take(name):
        return actions.change(home.home.journal, [case], name, seen, owner=name)

    with ThreadPoolExecutor(4) as pool:
        outcomes = dict(zip("ABCD", pool.map(take, "ABCD"), strict=True))
    (winner,) = [name for name, outcome in outcomes.items() if outcome.done]
    assert [one["owner"] for outcome in outcomes.values() for one in outcome.conflicts] == [winner] * 3
    assert actions.change(home.home.journal, [case], "Eve", seen, status="resolu").conflicts
    assert actions.change(home.home.journal, [case], "Eve", seen, note="vu").done
    assert state(home, 101) == ("ouvert", winner)


def test_a_split_and_a_merge_hold_through_new_tweets_and_a_rebuild(home):
    journal = home.home.journal
    change(home, 101, owner="Alice", note="deux sujets")
    case, seen = shown(home, 101)
    kept, new = actions.split(journal, case, ["102"], "Alice", seen).done
    assert actions.change(journal, [case], "Bob", seen, note="périmé").conflicts
    change(home, new, status="resolu")
    assert [state(home, name) for name in (kept, new)] == [("ouvert", "Alice"), ("resolu", "Alice")]
    (bruno, _), (first, seen) = shown(home, 103), shown(home, kept)
    assert actions.merge(journal, bruno, first, "Bob", seen).done == [bruno["case_id"]]
    assert (case_of(home, kept)["case_id"], *state(home, 103)) == (bruno["case_id"], "ouvert", "Alice")
    load(home, said(105, "03-13"))
    load(home, said(106, "03-14", "bruno"))
    for _ in ("as it grew", "rebuilt"):
        assert groups(home) == [["101", "103", "106"], ["102", "105"], ["104"]]
        home.home.warehouse.delete()
        load(home)


def test_what_makes_no_sense_is_refused_and_changes_nothing(home):
    (case, seen), journal = shown(home, 101), home.home.journal
    for attempt, cause in (
        (lambda: actions.change(journal, [case], "A", seen, status="expire"), "Choose from ouvert"),
        (lambda: actions.change(journal, [case], "A", seen, note=" "), "nothing to change"),
        (lambda: actions.change(journal, [case], "A", seen, note="\udcff"), "not UTF-8"),
        (lambda: actions.change(journal, [case], "A", seen, owner="a" * 81), "80 characters"),
        (lambda: actions.split(journal, case, ["101", "102"], "A", seen), "but not all"),
        (lambda: actions.split(journal, case, ["103"], "A", seen), "not in the case"),
        (lambda: actions.merge(journal, case, case, "A", seen), "the same case"),
        (lambda: case_of(home, "'; --"), "no case"),
    ):
        with pytest.raises(InputError, match=cause):
            attempt()
    assert shown(home, 101) == (case, seen)


@pytest.mark.slow
def test_actions_outlive_a_cases_first_tweet_and_go_with_its_author(home):
    change(home, 101, owner="Alice", note="joignable-au-bureau")
    case_id = case_of(home, 101)["case_id"]
    load(home)
    home.cli("forget", "--before", "2024-03-11", "--yes")
    assert (case_of(home, 102)["case_id"], *state(home, 102)) == (case_id, "ouvert", "Alice")
    home.cli("forget", "--author", "anne", "--yes")
    assert groups(home) == [["103"]]
    assert [file for file in home.root.rglob("*") if file.is_file() and b"joignable-au" in file.read_bytes()] == []


@pytest.mark.slow
def test_day_by_day_in_any_order_with_actions_between_gives_what_a_rebuild_gives(tmp_path):
    chance, home = random.Random(1), TestHome(tmp_path / "grown")

    def day():
        return f"0{chance.randint(3, 5)}-{chance.randint(1, 28):02}"

    rows = [said(1000 + number, day(), f"client{chance.randrange(6)}") for number in range(36)]
    rows += [reply(2000 + number, 1000 + number, day(), chance.choice((HELP, REDIRECT))) for number in range(12)]
    chance.shuffle(rows)
    for start in range(0, len(rows), 16):
        load(home, *rows[start : start + 16])
        one, other, third = (case["case_id"] for case in chance.sample(listed(home), 3))
        change(home, third, status=chance.choice(("ouvert", "resolu")), owner="Alice")
        actions.merge(home.home.journal, case_of(home, one), *shown(home, other)[:1], "Bob", shown(home, one)[1])
        case, seen = shown(home, one)
        actions.split(home.home.journal, case, [chance.choice(case["tweet_ids"])], "Bob", seen)
    grown = listed(home)
    assert sorted(id for case in grown for id in case["tweet_ids"]) == [str(1000 + number) for number in range(36)]
    home.home.warehouse.delete()
    load(home)
    assert listed(home) == grown


@pytest.mark.slow
def test_the_commands(home):
    queue = json.loads(home.cli("cases", "--json").out)
    assert queue == json.loads(home.cli("cases", "list", "--json").out)
    assert [case["priority"] for case in queue] == sorted((case["priority"] for case in queue), reverse=True)
    assert {"case_id", "screen_name", "status", "owner", "priority", "tweet_ids"} <= queue[0].keys()
    case_id = case_of(home, 101)["case_id"]
    home.cli("cases", "set", case_id, "--owner", "Alice", "--note", "à \x1b[2J rappeler", "--reviewer", "Chef")
    assert home.value("SELECT case_id FROM cases WHERE owner = 'Alice'") == case_id
    assert "Chef: owner Alice; note à \\x1b[2J rappeler" in home.cli("cases", "show", 102).out
    assert "owned by Alice" in home.cli("cases", "take", case_id, "--reviewer", "Bob", code=1).err
    with home.home.lock(print):
        assert "was owned by Alice" in home.cli("cases", "set", case_id, "--owner", "Bob").err
        assert "The new case is" in home.cli("cases", "split", case_id, 102).out
        home.cli("cases", "merge", 102, 104)
    assert home.cli("cases", "--view", "mine", "--reviewer", "bob").out.count("@anne") == 2
    assert "Choose from" in home.cli("cases", "set", case_id, "--status", "fini", code=2).err
    assert "no incident" in home.cli("cases", "set", "--incident", "x", "--status", "resolu", code=2).err
