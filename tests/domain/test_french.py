"""A brief's digest holds these texts: a Babel that spells one differently would make approvals lapse."""

from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from freemind_dagster.domain import french


@pytest.mark.parametrize(
    ("amount", "decimals", "text"),
    [
        (1234567, None, "1\u202f234\u202f567"),
        (12.0, None, "12"),
        (12.5, None, "12,5"),
        (0.15, None, "0,1"),
        (999.96, None, "1\u202f000"),
        (-2, 1, "-2,0"),
        (2.675, 2, "2,67"),
        (2.5, 0, "2"),
        (None, 1, "—"),
    ],
)
def test_a_number_has_narrow_spaces_and_a_comma(amount, decimals, text):
    assert french.number(amount, decimals) == text


@given(st.integers(-999_000, 999_000), st.integers(0, 2))
def test_a_number_is_rounded_as_python_rounds_it(thousandths, decimals):
    amount = thousandths / 1000
    assert french.number(amount, decimals) == f"{amount:.{decimals}f}".replace(".", ",")


def test_the_plural_starts_at_two():
    assert [french.counted(count, "tweet grave") for count in (0, 1.5, 2)] == [
        "0 tweet grave",
        "1,5 tweet grave",
        "2 tweets graves",
    ]
    assert french.counted(2, "verdict de débat", "verdicts de débat") == "2 verdicts de débat"


def test_percentages_and_durations_keep_their_unit_on_the_line():
    assert [french.percent(1, 8), french.percent(0.5), french.percent(None)] == ["12\u00a0%", "50\u00a0%", "—"]
    assert list(map(french.duration, (59, 65, 631))) == ["59\u00a0min", "1\u00a0h\u00a005", "11\u00a0h"]


def test_every_month_and_weekday_has_its_name():
    months = "janvier février mars avril mai juin juillet août septembre octobre novembre décembre"
    assert [french.long_day(date(2024, month, 30 - 2 * (month == 2))).split()[1:] for month in range(1, 13)] == [
        [name, "2024"] for name in months.split()
    ]
    week = [french.long_day(date(2024, 4, day), weekday=True) for day in range(1, 8)]
    assert week[:2] == ["lundi 1er avril 2024", "mardi 2 avril 2024"]
    assert [text.split()[0] for text in week[2:]] == ["mercredi", "jeudi", "vendredi", "samedi", "dimanche"]


def test_times_are_those_of_paris():
    evening, midnight, night = (datetime(2024, 7, 31, hour, tzinfo=UTC) for hour in (20, 22, 23))
    assert french.moment(night) == "01/08/2024 à 01:00"
    assert french.hours(evening, midnight) == "le 31/07 de 22\u00a0h à 24\u00a0h"
    assert french.hours(evening, night) == "du 31/07 à 22\u00a0h au 01/08 à 1\u00a0h"


def test_a_long_wait_is_in_days_weeks_or_months():
    waits = [french.duration(hours * 60).replace("\u00a0", " ") for hours in (47, 48, 20 * 24, 21 * 24, 60 * 24, 9000)]
    assert waits == ["47 h", "2 jours", "20 jours", "3 semaines", "9 semaines", "12 mois"]
