import json
import os
import random
import time
from datetime import timedelta
from unittest import mock

import pytest

from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.labels import Labels
from freemind_dagster.storage.journal import reviews
from tests.support.feeds import START, ids
from tests.support.forgetting import files_holding
from tests.support.x_server import (
    DOWN,
    HALF_A_PAGE,
    HANG_UP,
    NO_CREDIT,
    QUOTA,
    TOKEN,
    Reply,
    invalid,
    post,
    rate_limit,
)

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("spelling", ["tweet", "post"])
def test_the_default_query_gives_whole_threads_and_each_missing_parent_is_asked_for_once(fed, spelling):
    fed.x.spelling = spelling
    old = post(START - timedelta(days=30), "Qui a du réseau à Dinan ?", "voisin", in_reply_to="7")
    fed.x.add(old)
    (long,) = fed.write(text="@Free " + "la box redémarre &amp; rien\n" * 20)
    (reply,) = fed.write(text="Bonjour, écrivez-nous.", by="Freebox", in_reply_to=long["id"])
    (thanks,) = fed.write(text="Merci !", in_reply_to=reply["id"])
    (joining,) = fed.write(text="@voisin pas moi @free", in_reply_to=old["id"])
    (orphan,) = fed.write(quoted_status="8")
    fed.write(text="Qui regarde le match ?")
    fed.fetch()
    tweets = fed.home.tweets()
    assert sorted(tweets) == ids(old, long, reply, thanks, joining, orphan)
    assert tweets[long["id"]]["full_text"] == long["full_text"]
    assert tweets[long["id"]]["first_reply_at"] == tweets[reply["id"]]["created_at"]
    assert tweets[joining["id"]]["ctx_before"] == old["full_text"]
    assert [sorted(asked["ids"].split(",")) for _, asked in fed.x.requests[1:]] == [[old["id"], "8"]]
    for _ in range(2):
        assert not fed.poll().tally
        assert fed.x.requests[-1][1]["since_id"] == max(fed.x.served, key=int)
    assert (len(fed.x.requests), sorted(fed.x.served)) == (4, sorted(tweets))
    assert (fed.status().gaps, fed.status().problems) == ([], [])


def test_short_and_empty_pages_expired_tokens_and_passing_faults_lose_and_repeat_nothing(fed):
    rows, x = fed.write(40), fed.x
    x.page_size = 7

    def resize(size):
        x.page_size = size

    x.faults = {
        **{1: lambda: resize(0), 2: lambda: resize(7), 3: DOWN, 4: HANG_UP, 6: HALF_A_PAGE, 8: x.expire_tokens},
        **{10: Reply(200, "<html>Wi-Fi</html>"), 11: Reply(200, {"errors": [{"title": "Overloaded"}]})},
    }
    assert fed.poll(patience=30).feed.stop is None
    assert fed.stored() == ids(*rows)
    assert fed.status().posts_today == 40


def test_a_rate_limit_is_waited_for_or_else_left_to_a_poll_after_its_reset(fed):
    first = fed.write(3)
    fed.x.fail_next(rate_limit(3), lambda: served_at.append(time.time()))
    served_at, reset = [], int(time.time() + 3)
    fed.poll(patience=60)
    assert (fed.stored(), len(fed.x.requests), served_at[0] >= reset) == (ids(*first), 2, True)
    fed.x.fail_next(rate_limit(900))
    for _ in range(2):
        assert "rate limit is reached until" in fed.poll(patience=30).feed.stop.message
    assert len(fed.x.requests) == 3
    assert fed.status().problems == []


@pytest.mark.parametrize(
    ("fault", "flags", "cause"),
    [
        (QUOTA, {}, "credit at X is spent (HTTP 429: Usage cap exceeded"),
        (NO_CREDIT, {}, "credit at X is spent (HTTP 402: Your account has no credits)"),
        (Reply(403, {"detail": "Not enrolled"}), {}, "X refuses the token (HTTP 403: Not enrolled)"),
        (None, {"x_bearer_token": "revoked-" + TOKEN}, "X refuses the token (HTTP 401: Unauthorized: Bearer [token])"),
        (None, {"x_query": "(@free"}, "mismatched input). Check x_query"),
        (Reply(301, "", {"Location": "/elsewhere"}), {}, "Check x_base_url"),
    ],
)
def test_a_refusal_is_not_retried_names_its_cause_and_needs_a_person_until_a_poll_works(fed, fault, flags, cause):
    rows = fed.write(2)
    fed.x.fail_next(fault)
    stop = fed.poll(patience=30, **flags).feed.stop
    assert (cause in stop.message, len(fed.x.requests), fed.status().problems) == (True, 1, [stop.message])
    assert files_holding(fed.home, TOKEN) == []
    fed.poll()
    assert (fed.stored(), fed.status().problems) == (ids(*rows), [])


def test_an_outage_needs_a_person_once_it_has_lasted_and_so_does_a_feed_that_nothing_polls(fed):
    fed.poll()
    for minutes, problems in ((5, 0), (90, 1)):
        fed.wait(minutes=minutes)
        fed.x.fail_next(DOWN)
        assert fed.poll().feed.stop.kind == "down"
        assert (len(fed.status().problems), [gap.start for gap in fed.status().gaps]) == (problems, [START])
    fed.poll()
    assert (fed.status().problems, fed.status().gaps) == ([], [])
    fed.wait(days=3)
    assert "last polled 3 days ago" in fed.status().problems[0]


def test_a_server_that_refuses_every_token_or_serves_one_page_for_ever_ends_the_poll(fed):
    again = Reply(200, {"meta": {"result_count": 0, "next_token": "a"}})
    fed.x.fail_next(again, again)
    assert "same page" in fed.poll().feed.stop.message
    fed.x.fail_next(*[again, invalid("next_token", "Not valid")] * 2)
    assert "Not valid" in fed.poll().feed.stop.message
    assert len(fed.x.requests) == 6


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"x_bearer_token": None}, "Set FREEMIND_X_BEARER_TOKEN"),
        ({"x_bearer_token": "Bearer abc"}, "without the word Bearer"),
        ({"operator_accounts": [f"compte_numero_{n}" for n in range(9)]}, "X allows 512"),
    ],
)
def test_a_wrong_setting_is_refused_before_a_home_is_made(fed, flags, message):
    with pytest.raises(InputError, match=message):
        fed.fetch(**flags)
    assert (fed.home.root.exists(), fed.x.requests) == (False, [])


def test_posts_that_come_beside_errors_are_kept(fed):
    rows = fed.write(3)
    fed.x.authorless.add("client_1")
    fed.poll()
    assert fed.stored() == ids(*rows)
    assert any("X left out 1 item" in line for line in fed.said)


def test_a_post_that_cannot_be_read_is_rejected_alone_even_when_it_is_all_of_its_page(fed):
    fed.write(text="@free la moitié d'un emoji \ud83d")
    assert (fed.poll().tally["rejected"], fed.status().problems) == (1, [])
    rows = fed.write()
    fed.poll()
    assert fed.stored() == ids(*rows)


def test_status_and_doctor_show_the_feed_and_ask_x_nothing(fed):
    fed.write(12)
    fed.fetch()
    with mock.patch.dict(os.environ, fed.x.variables(x_daily_posts=200)):
        for command in ("status", "doctor"):
            assert "12 of 200 posts, at most $0.13" in fed.home.cli(command).out
        fed.wait(minutes=3)
        fed.x.fail_next(QUOTA)
        fed.poll()
        shown, advice = json.loads(fed.home.cli("status", "--json", code=1).out), fed.home.cli("doctor").out
    assert (shown["feed"]["posts_today"], len(shown["feed"]["gaps"]), len(fed.x.requests)) == (12, 1, 2)
    assert all("credit at X is spent" in text for text in (" ".join(shown["problems"]), advice))
    assert ("Gap:" in advice, TOKEN in advice) == (True, False)


def test_the_cap_holds_each_day_new_posts_come_first_and_the_rest_is_read_later(fed):
    backlog = fed.write(100)
    assert fed.poll(x_daily_posts=65).feed.stop.kind == "cap"
    assert fed.stored() == ids(*backlog[35:])
    status = fed.status(x_daily_posts=65)
    assert (status.posts_today, status.dollars_today) == (65, 0.395)
    assert ("x_daily_posts" in status.problems[0], [gap.lost for gap in status.gaps]) == (True, [False])
    fed.poll(x_daily_posts=65)
    assert len(fed.x.requests) == 1
    fed.wait(days=1)
    new = fed.write(5)
    assert fed.poll(x_daily_posts=40).feed.stop is None
    assert fed.stored() == ids(*backlog[20:], *new), "catching up takes half of a day's cap"
    fed.poll()
    assert sorted(fed.x.served) == fed.stored() == ids(*backlog, *new)
    status = fed.status()
    assert (status.gaps, status.problems, status.posts_today, status.dollars_this_month > 0.525) == ([], [], 40, True)


@pytest.mark.parametrize("seed", range(2))
def test_whatever_happens_each_post_is_stored_once_or_lies_in_a_recorded_gap(fed, seed):
    chance, read = random.Random(seed), {}
    fed.poll()
    for _ in range(12):
        fed.write(chance.randrange(40), every=timedelta(hours=chance.choice([0.01, 0.5, 7])))
        fed.x.page_size = chance.choice([9, 100])
        fed.x.faults = {len(fed.x.requests) + chance.randint(1, 4): chance.choice([DOWN, QUOTA, fed.x.expire_tokens])}
        before = len(fed.x.served)
        fed.poll(x_daily_posts=25)
        read[fed.x.now.date()] = read.get(fed.x.now.date(), 0) + len(fed.x.served) - before
        assert fed.stored() == sorted(fed.x.served)
        spans = [(str(gap.start), str(gap.end or fed.x.now)) for gap in fed.status().gaps]
        for missing in fed.x.rows.keys() - set(fed.x.served):
            assert any(start <= fed.x.rows[missing]["created_at"] <= end for start, end in spans)
    assert max(read.values()) <= 25


def test_an_edit_replaces_the_earlier_version_and_keeps_its_review(fed):
    (first,) = fed.write(text="@free ma box est en pnane")
    fed.fetch()
    decided = Labels(utile=True, categorie="question", sentiment="neutre", type_probleme="autre", score_gravite=1)
    reviews.add(fed.home.home.journal, first["id"], decided, reviewer="Ana")
    fed.wait(minutes=5)
    fed.x.edit(first, second := post(fed.x.now, "@free ma box est en panne", "client_0"))
    assert fed.fetch().erased == {first["id"]}
    (tweet,) = fed.home.tweets().values()
    assert (tweet["id"], tweet["full_text"]) == (second["id"], second["full_text"])
    assert (tweet["label_source"], tweet["categorie"]) == ("human", "question")
    assert files_holding(fed.home, "pnane") == []
    fed.write(by="Freebox", in_reply_to=first["id"])
    fed.fetch()
    assert first["id"] not in fed.stored()


def test_sync_erases_what_x_says_is_gone_and_never_a_files_tweets(fed):
    fed.home.add([from_file := post(START - timedelta(days=40), "@free d'un fichier")])
    deleted, protected, edited, *kept = [fed.write(text=f"@free texte{n}x")[0] for n in range(14)]
    fed.fetch()
    del fed.x.rows[deleted["id"]]
    fed.x.protected.add(protected["id"])
    fed.x.edit(edited, rewritten := post(START + timedelta(minutes=4), "Finalement, non", "client_0", number=1))
    fed.wait(days=1)
    fed.x.fail_next(None, Reply(200, {"data": [{"id": kept[-1]["id"], "text": "."}]}))
    assert not fed.fetch(sync=True).erased, "a post that is only absent from an answer stays"
    fed.wait(days=1)
    cut = fed.fetch(sync=True, x_daily_posts=10)
    assert (cut.tally["checked"], cut.feed.stop.kind, cut.erased) == (10, "cap", set())
    rest = fed.fetch(sync=True)
    assert (rest.tally["checked"], sorted(rest.erased)) == (4, ids(deleted, protected, edited))
    assert sorted(fed.home.tweets()) == ids(from_file, rewritten, *kept)
    assert files_holding(fed.home, "texte0x", "texte1x", "texte2x") == []
    assert fed.status().synced_at == fed.x.now
