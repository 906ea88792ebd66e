from datetime import date

import pytest

from freemind_dagster.briefs import compose
from freemind_dagster.storage.queries import coverage
from tests.support import crowds
from tests.support.exports import tweet


def gaps(counts):
    found, thin = coverage._gaps({date.fromordinal(1000 + n): c for n, c in enumerate(counts)}, 7, set(), False)
    return [(gap.first.toordinal() - 1000, gap.days) for gap in found], sorted(day.toordinal() - 1000 for day in thin)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([40] * 14 + [0] + [40] * 3, ([(14, 1)], [])),
        ([2] * 14 + [0] * 3 + [2] * 3, ([], [])),
        ([20] * 14 + [3, 0, 0, 1, 2, 15], ([(15, 2)], [14, 17, 18])),
        ([20, 20, 0, 0] + [20] * 10, ([(2, 2)], [])),
        (([30] * 5 + [0, 0]) * 6, ([], [])),
        ([40] * 14 + [0], ([], [])),
    ],
    ids=["busy", "quiet", "thin edges", "at the start", "closed at weekends", "today so far"],
)
def test_days_that_cant_be_empty_by_chance_are_a_gap(counts, expected):
    assert gaps(counts) == expected


@pytest.mark.slow
def test_a_week_with_a_short_gap_is_compared_on_its_covered_days_and_says_so(home):
    days = {day: 20 if day < 18 else 24 for day in range(4, 25) if day not in (19, 20)}
    rows = [
        tweet(day * 100 + n, "@free un avis", f"2024-03-{day:02} {n % 20 + 2:02}:{n:02}", f"client_{day}_{n}")
        for day, tweets in days.items()
        for n in range(tweets)
    ]
    home.load(rows, labeller=crowds.labeller())
    with home.home.warehouse.read() as db:
        brief = compose.brief_of(db, home.home.journal, date(2024, 3, 18), week=True, gap_days=7)
    assert brief.synthesis.key_points[0] == (
        "120 tweets de 120 clients. Il manque des jours, donc seuls les jours couverts sont comparés : "
        "24 tweets par jour sur 5 jours, contre 20 sur 7 jours la semaine précédente (+20\u00a0%)."
    )
    assert (brief.synthesis.confidence, brief.evidence.dropped) == ("moyenne", [])
    assert "du 19 mars 2024 au 20 mars 2024" in brief.evidence.coverage_notes[0]
