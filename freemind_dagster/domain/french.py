"""Numbers and dates in French. A brief's digest holds these texts, so changing one makes approvals lapse.

Babel is imported on use: most commands load this module and never call it.
"""

from datetime import date, datetime, timedelta

from freemind_dagster.domain.tweet import DAY_ZONE

NOTHING = "—"

_LOCALE = "fr"


def number(amount: float | None, decimals: int | None = None) -> str:
    """With exactly `decimals` decimals, or else with one where it is not 0."""
    from babel.numbers import format_decimal

    if amount is None:
        return NOTHING
    places = "#" if decimals is None else "0" * decimals
    # Rounded first, to agree with the figures that Python rounds: Babel takes 0.15 for a tie, though it is under.
    return format_decimal(round(float(amount), len(places)), f"#,##0.{places}".removesuffix("."), _LOCALE)


def counted(count: float, singular: str, plural: str | None = None) -> str:
    """Without a `plural`, each word takes an s."""
    noun = singular if count < 2 else plural or " ".join(f"{word}s" for word in singular.split())
    return f"{number(count)} {noun}"


def percent(part: float | None, whole: float = 1) -> str:
    return NOTHING if part is None else f"{round(100 * part / whole)}\u00a0%"


def duration(minutes: float, words: tuple[str, str, str] = ("jours", "semaines", "mois")) -> str:
    """From two days, three weeks and two months, in those units. Hours and minutes read the same in English."""
    for word, days, least in zip(words[::-1], (30.44, 7, 1), (2, 3, 2), strict=True):
        if (count := minutes / (days * 1440)) >= least:
            return f"{round(count)}\u00a0{word}"
    hours, rest = divmod(round(minutes), 60)
    if hours >= 10:
        return f"{round(minutes / 60)}\u00a0h"
    return f"{hours}\u00a0h\u00a0{rest:02}" if hours else f"{rest}\u00a0min"


def day(when: date, pattern: str = "dd/MM/y") -> str:
    """`pattern` is in Babel's notation."""
    from babel.dates import format_date

    return format_date(when, pattern, _LOCALE)


def short_day(when: date) -> str:
    return day(when, "dd/MM")


def long_day(when: date, *, weekday: bool = False) -> str:
    # Babel has no ordinal for the first of the month.
    return day(when, ("EEEE " if weekday else "") + ("d'er'" if when.day == 1 else "d") + " MMMM y")


def moment(when: datetime, pattern: str = "dd/MM/y 'à' HH:mm") -> str:
    """In Paris."""
    from babel.dates import format_datetime

    return format_datetime(when, pattern, DAY_ZONE, _LOCALE)


def hours(start: datetime, end: datetime) -> str:
    start, end = start.astimezone(DAY_ZONE), end.astimezone(DAY_ZONE)
    onset = f"{start.hour}\u00a0h" + (f"\u00a0{start.minute:02}" if start.minute else "")
    if (end - timedelta(hours=1)).date() == start.date():
        return f"le {short_day(start)} de {onset} à {end.hour or 24}\u00a0h"
    return f"du {short_day(start)} à {onset} au {short_day(end)} à {end.hour}\u00a0h"
