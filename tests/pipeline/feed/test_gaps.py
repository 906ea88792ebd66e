from datetime import date, timedelta

import pytest

from freemind_dagster.briefs.compose import brief_of
from freemind_dagster.pipeline.lifecycle import operations
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.storage.queries import coverage, published_tables
from tests.support.feeds import START, ids
from tests.support.x_server import post

pytestmark = pytest.mark.slow

HOURS_6 = timedelta(hours=6)


def brief(fed, day):
    with published_tables.published(fed.home.home) as db:
        return brief_of(db, fed.home.home.journal, date(2025, 3, day), week=False, gap_days=7)


def missing(fed):
    with published_tables.published(fed.home.home) as db:
        covered = coverage.of(db, 7)
    return [(gap.first.day, gap.last.day) for gap in covered.gaps], sorted(day.day for day in covered.partial)


def test_a_stop_of_ten_days_is_a_gap_in_the_briefs_through_a_rebuild_until_a_file_fills_it(fed):
    before = fed.write(3)
    fed.fetch()
    assert missing(fed) == ([], [])
    during = fed.write(40, every=HOURS_6)
    fed.fetch()
    assert sorted(fed.home.tweets()) == ids(*before, *during[11:])
    assert any("too old" in line for line in fed.said)
    (problem,) = fed.status().problems
    assert "from 2025-03-10 13:03 until 2025-03-13 13:03 (X no longer serves it)" in problem
    assert missing(fed) == ([(11, 12)], [10, 13])
    assert brief(fed, 11).synthesis.theme == "Données manquantes"
    partial = brief(fed, 13)
    assert "collecte incomplète" in partial.synthesis.subject
    assert "Collecte incomplète sur X le 13/03" in partial.evidence.coverage_notes[-1]
    stored = fed.home.rows("SELECT contains(subject, 'incomplète') AS partial FROM daily_briefs ORDER BY day")
    assert [row["partial"] for row in stored[:3]] == [True, True, False]
    operations.rebuild(fed.settings(), Engine(), print)
    assert missing(fed) == ([(11, 12)], [10, 13])
    fed.home.load(during[:11])
    assert (missing(fed), fed.status().gaps, fed.status().problems) == (([], []), [], [])
    assert fed.home.value("SELECT count(*) FROM daily_briefs WHERE contains(subject, 'incomplète')") == 0


def test_a_cursor_that_grew_old_while_nobody_wrote_is_no_gap(fed):
    rows = fed.write(2)
    for _ in range(4):
        fed.poll()
        fed.wait(days=3)
    rows += fed.write(2)
    fed.poll()
    assert (fed.stored(), fed.status().gaps) == (ids(*rows), [])
    assert sum("too old" in line for line in fed.said) == 1


def test_what_the_cap_left_is_a_gap_until_it_is_read_and_lost_after_a_week(fed):
    fed.write()
    fed.poll()
    rows = fed.write(24, every=HOURS_6)
    fed.fetch(x_daily_posts=10)
    assert missing(fed) == ([(11, 13)], [10, 14])
    fed.wait(days=4)
    fed.fetch()
    assert fed.stored()[1:] == ids(*rows[11:])
    assert missing(fed) == ([(11, 12)], [10, 13])
    assert [gap.lost for gap in fed.status().gaps] == [True]


def test_the_days_between_an_old_parent_and_the_feed_are_not_calm_and_need_nobody(fed):
    fed.x.add(parent := post(START - timedelta(days=9), "Du réseau à Dinan ?"))
    fed.x.add(post(START - timedelta(days=6), in_reply_to=parent["id"]))
    fed.fetch()
    assert missing(fed) == ([(2, 3)], [1])
    assert (fed.status().gaps, fed.status().problems) == ([], [])
