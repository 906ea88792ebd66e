"""The ways in which a date is written.

dateutil is not used: it is several times slower, and reverses the sign of the `GMT+0100` that JavaScript writes.
"""

import re
import unicodedata
from collections import defaultdict
from datetime import UTC, datetime, timedelta, timezone
from functools import cache
from itertools import product
from typing import Literal, NamedTuple

_LONGEST = 100
_LAST_SERIAL = 2_900_000

_FILLER = re.compile(
    r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|(?:lun|mer|jeu|ven|sam)(?:|di|credi|dredi|edi)"
    r"|mardi|dim|dimanche|le|a|at|of)\b\.?|(?<=\d)(?:st|nd|rd|th|er)\b|\(.*\)|\[.*\]|^mar\.(?= \d+ [a-z])"
)
_ACCENT = re.compile("[\u0300-\u036f]")
_LANGUAGES = ("en", "fr", "de", "es", "it", "pt", "nl", "id", "tr", "pl", "ru")
_WIDTHS: tuple[Literal["wide", "abbreviated"], ...] = ("wide", "abbreviated")
_OTHER_FILLER = re.compile(r"\b(?:de|del|um|uhr|las?|alle|ore|as|om|pukul|feira|г|в)\b\.?")
# Chinese, Japanese and Korean put a sign after each number, and the half of the day before the time.
_ASIAN_SIGNS = str.maketrans("年月日년월일时時시分분秒초", "-- -- :::::  ")
_ASIAN_HALF = re.compile(r"(?:(上午|早上|凌晨|午前|오전)|下午|中午|晚上|午後|오후) ?(\d+:\d+(?::\d+)?)")
_ASIAN_WEEKDAY = re.compile("(?:星期|周|週).|.(?:曜日|요일)")
_DOTTED_TIME = re.compile(r"(\d{4}[ ,.]+\d\d?)\.(\d\d)(?:\.(\d\d))?(?![.\d])")
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2}

_ISO = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z| ?[+-]\d\d(?::?[0-5]\d)?)?", re.ASCII)
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:[t_ -]?(\d\d)(\d\d)(\d\d))?(z|[+-]\d{4})?")
_UNIX = re.compile(r"(0|1\d{9})(\d{3})?(?:\.0+)?")
_SERIAL = re.compile(r"\d{5}(?:[.,]\d+)?")
_TIME = re.compile(
    r"t?(?<!\d)(?P<hour>\d\d?) ?[:h] ?(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r"(?: ?(?P<half>[ap])\.? ?m\b\.?)?(?: ?(?P<zone>z|utc|gmt|cest|cet)(?![a-z]))?"
    r"(?: ?(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?(?!\d))?"
)
_DATE = re.compile(r"[ ,_·-]*([^\W\d_]+|\d{1,4})[ ,./-]+([^\W\d_]+|\d{1,2})[ ,./-]+(\d{1,4})[ ,._·-]*")


class Written(NamedTuple):
    """What a date may mean. It is aware if it has an offset, and has two readings if day and month may be swapped."""

    form: str
    readings: dict[str, datetime]
    """By "day-first" and "month-first", or under "" where the form leaves no doubt."""
    has_time: bool = True


def parse_exact(text: str) -> datetime | None:
    """The quick way for an ISO date with an offset, the exporter's default."""
    try:
        moment = datetime.fromisoformat(text) if _ISO.fullmatch(text) else None
    except ValueError:
        return None
    return moment if moment and moment.tzinfo else None


def parse_date(text: str) -> Written | None:
    if len(text) > _LONGEST:
        return None
    try:
        if _ISO.fullmatch(text):
            return Written("ISO", {"": datetime.fromisoformat(text)})
        text = _plain(text.replace("−", "-").strip("='\""))
        return _from_number(text) or _from_parts(text) or _from_parts(_from_other_language(text))
    except ValueError:
        return None


def from_serial(days: float, *, from_1904: bool = False) -> datetime | None:
    """Spreadsheets store a date as a count of days. The wall-clock time, to the second, if a date has this number."""
    if not 0 <= days < _LAST_SERIAL:
        return None
    start = datetime.fromisoformat("1904-01-01" if from_1904 else "1899-12-30")
    return start + timedelta(seconds=round(days * 86_400))


@cache
def _months(languages: tuple[str, ...]) -> dict[str, int]:
    """Each month's number by its name, whole or cut short. A start such as "jui", which two months have, is none."""
    from babel.dates import get_month_names

    numbers = defaultdict(set)
    for code, width in product(languages, _WIDTHS):
        for number, written in get_month_names(width, locale=code).items():
            name = _plain(written).rstrip(".")
            for end in range(3, len(name) + 1):
                numbers[name[:end]].add(number)
    return {name: min(found) for name, found in numbers.items() if len(found) == 1}


def _month(name: str) -> int:
    """0 for none. Loading a language takes time, so the usual two come first."""
    return _months(_LANGUAGES[:2]).get(name) or _months(_LANGUAGES).get(name, 0)


@cache
def _weekdays() -> re.Pattern[str]:
    """A day's name that comes before the day's number: first of all, "mar" may be March."""
    from babel.dates import get_day_names

    widths = product(_LANGUAGES, _WIDTHS)
    names = {_plain(name).rstrip(".") for code, width in widths for name in get_day_names(width, locale=code).values()}
    return re.compile(rf"^(?:{'|'.join(map(re.escape, names))})[., ]+(?=\d+[., ]+(?:de )?[^\W\d]|\d+[./-]\d)")


def _from_other_language(text: str) -> str:
    text = _ASIAN_WEEKDAY.sub(" ", unicodedata.normalize("NFC", text)).translate(_ASIAN_SIGNS)
    text = re.sub(r": ?(\d\d?)", lambda part: f":{part[1]:0>2}", re.sub(r":(?! ?\d)", "", text))
    text = _ASIAN_HALF.sub(lambda time: f" {time[2]} {'am' if time[1] else 'pm'}", text)
    text = _OTHER_FILLER.sub(" ", _weekdays().sub("", text))
    return _DOTTED_TIME.sub(lambda time: ":".join(filter(None, time.groups())), text)


def _plain(text: str) -> str:
    return " ".join(_ACCENT.sub("", unicodedata.normalize("NFKD", text.lower())).split())


def _from_number(text: str) -> Written | None:
    if unix := _UNIX.fullmatch(text):
        moment = datetime.fromtimestamp(int(unix[1]), UTC) + timedelta(milliseconds=int(unix[2] or 0))
        return Written("Unix time", {"": moment})
    if _SERIAL.fullmatch(text) and (serial := from_serial(float(text.replace(",", ".")))):
        return Written("spreadsheet serial number", {"": serial}, has_time=not text.isdigit())
    if compact := _COMPACT.fullmatch(text):
        year, month, day, hour, minute, second, zone = compact.groups("")
        return _from_parts(f"{year}-{month}-{day}" + (f" {hour}:{minute}:{second}{zone}" if hour else ""))
    return None


def _from_parts(text: str) -> Written | None:
    text = _FILLER.sub(" ", text)
    clock = _TIME.search(text)
    date = _DATE.fullmatch(f"{text[: clock.start()]} {text[clock.end() :]}" if clock else text)
    if date is None:
        return None
    first, second, third = date.groups()
    if first.isalpha() or second.isalpha():
        form = "month by name"
        month, day = (first, second) if first.isalpha() else (second, first)
        day, year = (third, day) if len(day) == 4 else (day, third)
        orders = {"": (_month(month), int(day))}
    elif len(first) == 4:
        form, year, orders = "year first", first, {"": (int(second), int(third))}
    else:
        form, year = "", third
        orders = {"day-first": (int(second), int(first)), "month-first": (int(first), int(second))}
    if len(year) not in (2, 4):
        return None
    full_year = int(year) if len(year) == 4 else int(year) + (1900 if int(year) >= 69 else 2000)
    time = _time(clock)
    readings = {}
    for order, (month_number, day_number) in orders.items():
        try:
            readings[order] = time.replace(full_year, month_number, day_number)
        except ValueError:
            continue
    return Written(form, readings, has_time=clock is not None) if readings else None


def _time(clock: re.Match[str] | None) -> datetime:
    """The time of day and its offset, on any day."""
    if clock is None:
        return datetime.min  # noqa: DTZ901
    hour = int(clock["hour"])
    if clock["half"]:
        if hour > 12 and clock["half"] == "a":
            raise ValueError("no such hour")
        hour = hour if hour > 12 else hour % 12 + (12 if clock["half"] == "p" else 0)
    zone = None
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        zone = timezone(-offset if clock["sign"] == "-" else offset)
    elif clock["zone"]:
        zone = timezone(timedelta(hours=_ZONE_HOURS[clock["zone"]]))
    microsecond = int((clock["fraction"] or "").ljust(6, "0")[:6])
    return datetime(1, 1, 1, hour, int(clock["minute"]), int(clock["second"] or 0), microsecond, zone)
