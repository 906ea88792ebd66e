from datetime import UTC, datetime

import pytest

from freemind_dagster.domain.errors import InputError
from tests.ingest.forms import id_at, tweet

MOMENT = "2024-03-14T17:05:00Z"


def times(result):
    return [row["created_at"] for row in result.main]


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-14 18:05:00 +01:00",
        "2024-03-14T17:05:00.000Z",
        "2024-03-14 17:05:00+00",
        "2024-03-14T12:35:00-0430",
        "2024-03-14 17:05:00 UTC",
        "2024-03-14 18:05:00 CET",
        "2024-03-14T18:05",
        "2024-03-14T18:05:00+01:00[Europe/Paris]",
        "2024/3/14 18:05",
        "2024-03-14 06:05:00 PM",
        "20240314180500",
        "20240314T170500Z",
        "Thu Mar 14 17:05:00 +0000 2024",
        "Thu, 14 Mar 2024 17:05:00 GMT",
        "Thu Mar 14 2024 18:05:00 GMT+0100 (heure normale d’Europe centrale)",
        "Thursday, March 14th, 2024 at 6:05 pm",
        "6:05 PM · Mar 14, 2024",
        "jeudi 14 mars 2024 à 18h05",
        "14-mars-24 18:05",
        "14/03/2024 18:05",
        "14/03/24 18:05",
        "14.03.2024, 18:05:00",
        "14-03-2024 18:05:00 +01:00",
        "3/14/2024 6:05:00\u202fPM",
        "3/14/24 6:05 p.m.",
        "'2024-03-14 18:05:00",
        "45365,7534722222",
        "1710435900",
        "1710435900000",
    ],
)
def test_a_date_is_read_in_any_usual_form(read, written):
    result = read([tweet(created_at=written)])
    assert times(result) == [MOMENT]
    assert result.tweets[0].created_at.tzinfo is UTC


@pytest.mark.parametrize(
    ("written", "moment"),
    [
        ("1/13/2024 12:05 AM", "2024-01-12T23:05:00Z"),
        ("1/13/2024 12:05 PM", "2024-01-13T11:05:00Z"),
        ("ven. 2 août 2024 10:00", "2024-08-02T08:00:00Z"),
        ("mar. 2 juil. 2024 10:00", "2024-07-02T08:00:00Z"),
        ("05/05/2024 10:00", "2024-05-05T08:00:00Z"),
    ],
)
def test_noon_midnight_and_french_names_are_told_apart(read, written, moment):
    assert times(read([tweet(created_at=written)])) == [moment]


@pytest.mark.parametrize(
    "written",
    [
        "hier",
        "31/02/2024 10:00",
        "2024-03-14 25:00:00",
        "0001-01-01T00:00:00+01:00",
        "2024-03-14 18:05 EST",
        "2024",
        "14/03",
    ],
)
def test_an_unreadable_date_rejects_its_row_even_with_a_real_id(read, written):
    result = read([tweet(id=id_at(MOMENT), created_at=written), tweet()])
    assert (result.column("id"), result.rejected[0].line) == (["1"], 2)
    assert written in result.rejected[0].reason


@pytest.mark.parametrize(
    ("later", "moment"), [("25/04/2024", "2024-04-03T08:00:00Z"), ("04/25/2024", "2024-03-04T09:00:00Z")]
)
def test_a_later_row_settles_the_order_where_ids_cannot(read, later, moment):
    assert times(read([tweet(created_at="03/04/2024 10:00"), tweet(created_at=f"{later} 10:00")]))[0] == moment


@pytest.mark.parametrize("others", [[], ["25/04/2024 10:00", "04/25/2024 10:00"]])
@pytest.mark.parametrize("tweet_id", ["7", id_at("2021-08-20T10:00:00Z")])
def test_an_order_that_nothing_settles_is_refused_until_the_option_gives_it(read, others, tweet_id):
    rows = [tweet(id=tweet_id, created_at=date) for date in ["03/04/2024 10:00", *others]]
    with pytest.raises(InputError, match=r"export, line 2: .*03/04/2024.*--date-order day-first"):
        read(rows)
    result = read(rows, date_order="month-first")
    assert (times(result)[0], len(result.rejected)) == ("2024-03-04T09:00:00Z", len(others) // 2)


def test_the_option_wins_over_the_ids_with_a_warning(read):
    result = read([tweet(id=id_at("2024-03-04T09:00:00Z"), created_at="03/04/2024 10:00")], date_order="day-first")
    assert times(result) == ["2024-04-03T08:00:00Z"]
    assert "their ids say month-first" in result.warnings


def test_a_date_that_a_spreadsheet_swapped_is_put_right(read):
    result = read([tweet(id=id_at("2024-03-04T09:00:00Z"), created_at="2024-04-03 10:00:00")])
    assert times(result) == ["2024-03-04T09:00:00Z"]
    assert "swapped" in result.warnings


def test_the_id_settles_the_repeated_autumn_hour(read):
    moments = ["2024-10-27T00:30:00Z", "2024-10-27T01:30:00Z"]
    result = read([tweet(id=id_at(moment), created_at="27/10/2024 02:30") for moment in moments])
    assert times(result) == moments
    assert "clock change" not in result.warnings
    assert "clock change" in read([tweet(created_at="27/10/2024 02:30")]).warnings


@pytest.mark.parametrize("missing", ["1970-01-01 01:00:00 +01:00", "01/01/1970 01:00", "12/31/69 7:00 PM", "", "null"])
def test_a_missing_date_comes_from_a_plausible_id_only(read, missing):
    result = read([tweet(id=tweet_id, created_at=missing) for tweet_id in (id_at(MOMENT), "12", "9" + "1" * 18)])
    assert (times(result), [row.line for row in result.rejected]) == ([MOMENT], [3, 4])
    assert "taken from the id" in result.warnings


def test_ids_that_disagree_with_the_other_dates_replace_no_date(read):
    result = read([tweet(id=id_at("2021-08-20T10:00:00Z")), tweet(id=id_at(MOMENT), created_at="")])
    assert [row.line for row in result.rejected] == [3]


def test_a_day_with_no_time_takes_it_from_the_id_or_is_midnight(read):
    result = read([tweet(id=id_at(MOMENT), created_at="14/03/2024"), tweet(created_at="2024-03-14")])
    assert times(result) == [MOMENT, "2024-03-13T23:00:00Z"]
    assert "midnight" in result.warnings


def test_dates_from_another_zone_get_a_warning_that_names_the_option(read):
    rows = [tweet(id=id_at(MOMENT), created_at="2024-03-14 13:05:00")]
    assert "--timezone" in read(rows).warnings
    result = read(rows, timezone="America/New_York")
    assert result.column("created_at") == [datetime.fromisoformat(MOMENT)]
    assert "--timezone" not in result.warnings
    with pytest.raises(InputError, match="not a time zone"):
        read(rows, timezone="Paris")
