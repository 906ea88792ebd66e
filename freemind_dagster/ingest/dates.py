"""When a tweet was posted: what the file says, with the time inside the id to settle any doubt."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import islice
from zoneinfo import ZoneInfo

from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.tweet import DateOrder
from freemind_dagster.ingest import limits
from freemind_dagster.ingest.date_forms import Written, parse_date, parse_exact
from freemind_dagster.ingest.notes import BadRow, Notes, quoted
from freemind_dagster.ingest.refusals import Refused
from freemind_dagster.ingest.values import present

ID_EPOCH_MS = 1_288_834_974_657
# Smaller ids are counters from before November 2010, or invented.
FIRST_TIMED_ID = 10**15
# A day, and the widest gap between two time zones. The two readings of a date are at least 27 days apart.
_SAME_DATE = timedelta(hours=50)
SAME_TIME = timedelta(minutes=2)
HALF_DAY = timedelta(hours=12)
# Swapping day and month moves a date by 324 days at most.
OTHER_YEAR = timedelta(days=360)
_QUARTER_HOURS = [timedelta(minutes=15 * quarters) for quarters in range(-12 * 4, 14 * 4 + 1)]
_MISSING_DAYS = ((1970, 1, 1), (1969, 12, 31))
_YEARS = range(1971, 2200)
_EXACT = ("ISO", True)


def id_time(tweet_id: str | None) -> datetime | None:
    """The time that an id holds, to the second, if a real tweet can have that id."""
    if not (tweet_id and tweet_id.isdecimal() and FIRST_TIMED_ID <= int(tweet_id) < 2**63):
        return None
    moment = datetime.fromtimestamp(((int(tweet_id) >> 22) + ID_EPOCH_MS) // 1000, UTC)
    return moment if moment < future() else None


def future() -> datetime:
    """Where it starts, in every time zone and for a clock that is a little late."""
    return datetime.now(UTC) + _SAME_DATE


def exact_moment(cell: str | None) -> datetime | None:
    """In UTC, for a date that needs no setting and no other row."""
    exact = parse_exact(cell) if cell else None
    return exact.astimezone(UTC) if exact and exact.year in _YEARS else None


def _may_differ(moment: datetime, tweet_id: str) -> bool:
    """A quick test that spares most rows the others: whether an id's time is over an hour from the date."""
    return tweet_id.isdecimal() and abs(((int(tweet_id) >> 22) + ID_EPOCH_MS) // 1000 - int(moment.timestamp())) > 3600


def _is_near(reading: datetime, hint: datetime | None) -> bool:
    return hint is not None and abs(reading.replace(tzinfo=UTC) - hint) < _SAME_DATE


def _is_missing(written: Written) -> bool:
    return any((at.year, at.month, at.day) in _MISSING_DAYS for at in written.readings.values())


def _shows(text: str, hint: datetime) -> bool:
    """Whether a date in an unknown form has the numbers of this moment, to the second, in some time zone."""
    numbers = {int(digits) for digits in re.findall(r"\d{1,4}", text[:200])}
    local = (hint + offset + timedelta(seconds=late) for offset in _QUARTER_HOURS for late in (0, -1))
    return len(re.findall(r"\d+", text)) >= 5 and any(
        {at.day, at.minute, at.second} <= numbers
        and numbers & {at.hour, at.hour % 12 or 12}
        and numbers & {at.year, at.year % 100}
        for at in local
    )


def is_time_of(cell: str | None, tweet_id: str | None) -> bool:
    """Whether a date is the id's, to the minute, in a zone a whole number of hours away."""
    written, hint = parse_date(present(cell) or ""), id_time(tweet_id)
    readings = written.readings.values() if written and written.has_time else ()
    return hint is not None and any(
        _is_near(reading, hint) and reading.minute == hint.minute and reading.second in (0, hint.second)
        for reading in readings
    )


def _evident_order(written: Written, hint: datetime | None) -> str | None:
    """The order that this date shows by itself or by its id."""
    orders = list(written.readings)
    if len(orders) > 1:
        orders = [order for order, reading in written.readings.items() if _is_near(reading, hint)]
    return orders[0] if len(orders) == 1 else None


class Dates:
    """Reads a file's dates. `survey` gives each row's date and id, and is called only if a row is in doubt."""

    def __init__(
        self,
        name: str,
        zone: str,
        order: DateOrder,
        notes: Notes,
        survey: Callable[[], Iterable[tuple[str | None, str | None]]],
        *,
        repairs: bool,
    ) -> None:
        try:
            self._zone = ZoneInfo(zone)
        except (LookupError, ValueError, OSError):
            raise InputError(f"{quoted(zone)} is not a time zone. Give --timezone a name like Europe/Paris.") from None
        self._name, self._order, self._notes, self._survey = name, order, notes, survey
        self._repairs, self._future = repairs, future()
        self._forms: dict[tuple[str, bool], None] = {}

    @property
    def has_read_exact(self) -> bool:
        return _EXACT in self._forms

    def describe(self) -> str | None:
        forms = (f"{form}, {'with an offset' if aware else f'in {self._zone.key}'}" for form, aware in self._forms)
        return "; ".join(forms) or None

    def read(self, cell: str | None, tweet_id: str, line: int) -> datetime:
        """The moment, in UTC. `tweet_id` is "" when the row has none."""
        moment = self._as_written(cell, tweet_id, line)
        is_future = moment > self._future
        if not self._repairs or not (is_future or _may_differ(moment, tweet_id)):
            return moment
        hint = id_time(tweet_id)
        if hint and abs(abs(moment - hint) - HALF_DAY) < SAME_TIME:
            sentence = "Some times are on a 12-hour clock with no AM or PM: the id's time was taken"
        elif hint and (is_future or (abs(moment - hint) > OTHER_YEAR and self.trusts_ids)):
            sentence = "Some dates are in the future, or a year or more from their id's: the id's time was taken"
        else:
            if is_future:
                self._notes.add(
                    "Some dates are in the future: they were kept, since their ids hold no time", line, cell
                )
            return moment
        self._notes.add(sentence, line, cell)
        return hint

    @cached_property
    def trusts_ids(self) -> bool:
        """Whether most of the first ids hold their row's date, as they do unless somebody invented them."""
        evidence = _weigh(islice(self._survey(), limits.SAMPLE_ROWS))
        return evidence["id is right"] > evidence["id is wrong"]

    def _as_written(self, cell: str | None, tweet_id: str, line: int) -> datetime:
        if exact := exact_moment(cell):
            self._forms[_EXACT] = None
            return exact
        text = present(cell)
        if text is None:
            return self._from_id(tweet_id, line)
        written = parse_date(text)
        if written is None:
            if self._repairs and (hint := id_time(tweet_id)) and _shows(text, hint):
                self._notes.add(
                    "Some dates are in an unknown form or zone: the id's time, which they fit, was taken", line, text
                )
                return hint
            raise BadRow(f"its date {quoted(text)} can't be read")
        order = "" if written.form else self._choose_order(written, text, tweet_id, line)
        reading = written.readings.get(order)
        if reading is None or reading.year not in _YEARS:
            if _is_missing(written):
                return self._from_id(tweet_id, line)
            raise BadRow(f"its date {quoted(text)} is {'not a plausible one' if reading else f'not {order}'}")
        self._forms[written.form or order.replace("-", " "), reading.tzinfo is not None] = None
        if reading.tzinfo:
            return reading.astimezone(UTC)
        return self._from_wall_clock(reading, written, id_time(tweet_id), line)

    def _choose_order(self, written: Written, text: str, tweet_id: str, line: int) -> str:
        hint = id_time(tweet_id)
        evident = _evident_order(written, hint)
        if self._order != "auto":
            if evident not in (None, self._order) and len(written.readings) > 1:
                self._notes.add(f"Dates were read {self._order} as asked, but their ids say {evident}", line, text)
            return self._order
        if evident:
            return evident
        if len(set(written.readings.values())) == 1:
            return "month-first" if any(form == "month first" for form, _ in self._forms) else "day-first"
        orders = [order for order in written.readings if self._evidence[order]]
        if len(orders) == 1:
            return orders[0]
        doubt = "the file has dates in both orders" if orders else "neither the ids nor the other dates settle it"
        raise Refused(
            f"{self._name}, line {line}: the date {quoted(text)} may be day first or month first, and {doubt}. "
            "Add --date-order day-first or --date-order month-first.",
            "date_order",
        )

    def _from_wall_clock(self, reading: datetime, written: Written, hint: datetime | None, line: int) -> datetime:
        if hint and written.form and reading.day <= 12 and not _is_near(reading, hint):
            # A French spreadsheet turns an American 03/04 into the 3rd of April, and saves that.
            swapped = reading.replace(month=reading.day, day=reading.month)
            if abs(swapped.replace(tzinfo=self._zone) - hint) < SAME_TIME:
                self._notes.add("Some dates had day and month swapped, as their ids show: they were put right", line)
                reading = swapped
        moment, other = (reading.replace(tzinfo=self._zone, fold=fold).astimezone(UTC) for fold in (0, 1))
        if not written.has_time:
            if hint and hint.astimezone(self._zone).date() == reading.date():
                self._notes.add("Some dates have no time of day: it was taken from the id", line)
                return hint
            self._notes.add("Some dates have no time of day: midnight was used", line)
        elif moment != other:
            if hint and abs(other - hint) < SAME_TIME:
                return other
            if not (hint and abs(moment - hint) < SAME_TIME):
                sentence = "Some times fall in an hour that a clock change repeats or skips, and may be an hour off"
                self._notes.add(sentence, line, str(reading))
        elif hint and SAME_TIME < (gap := abs(moment - hint)) < _SAME_DATE and abs(gap - HALF_DAY) >= SAME_TIME:
            self._notes.add(
                f"Some dates, read in {self._zone.key}, are not the time that their id holds: "
                "if the file was made in another time zone, name it with --timezone",
                line,
                str(reading),
            )
        return moment

    def _from_id(self, tweet_id: str, line: int) -> datetime:
        hint = id_time(tweet_id)
        if hint is None or self._evidence["id is wrong"] > self._evidence["id is right"]:
            raise BadRow("it has no date (empty, or 1970), and its id doesn't give one")
        self._notes.add("Some dates are missing (empty, or 1970): they were taken from the id", line)
        return hint

    @cached_property
    def _evidence(self) -> Counter[str]:
        return _weigh(self._survey())


def _weigh(rows: Iterable[tuple[str | None, str | None]]) -> Counter[str]:
    """How many rows show each order, and how many ids hold their row's date."""
    evidence: Counter[str] = Counter()
    for cell, tweet_id in rows:
        written = parse_date(present(cell) or "")
        if written is None or _is_missing(written):
            continue
        hint = id_time(tweet_id)
        evidence[_evident_order(written, hint) or ""] += 1
        if hint:
            right = any(_is_near(reading, hint) for reading in written.readings.values())
            evidence["id is right" if right else "id is wrong"] += 1
    return evidence
