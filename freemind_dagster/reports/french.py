"""Numbers, dates and incidents in French."""

from datetime import date, datetime, timedelta

from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.storage.coverage import Gap
from freemind_dagster.storage.db import Row

_MONTHS = "janvier février mars avril mai juin juillet août septembre octobre novembre décembre"
_WEEKDAYS = ("lundi", "mardi", "mercredi", "jeudi", "vendredi", "samedi", "dimanche")

NO_REPLY = "sans réponse dans cet export"
REPLY_KINDS: dict[str | None, str] = {None: NO_REPLY, "redirect": "simple renvoi en privé", "help": "réponse"}
TYPES = {
    "panne": "Panne",
    "facturation": "Facturation",
    "abonnement": "Abonnement",
    "resiliation": "Résiliation",
    "information": "Information",
    "autre": "Autre",
}
INCIDENT_KINDS = {
    "outage": "Panne probable",
    "advert": "Réactions à une annonce de l’opérateur",
    "viral": "Fil viral",
    "other": "Afflux sans cause établie",
}


def number(amount: float) -> str:
    return format(round(amount, 1), "_.1f").removesuffix(".0").translate(str.maketrans("_.", "\u202f,"))


def several(count: float, noun: str) -> str:
    """Each word of `noun` takes an s."""
    return " ".join([number(count), *(word + "s" * (count >= 2) for word in noun.split())])


def share(part: float, whole: float) -> str:
    return f"{round(100 * part / whole)}\u00a0%"


def duration(minutes: float) -> str:
    """The units read the same in English."""
    hours, rest = divmod(round(minutes), 60)
    if hours >= 10:
        return f"{round(minutes / 60)}\u00a0h"
    return f"{hours}\u00a0h\u00a0{rest:02}" if hours else f"{rest}\u00a0min"


def long_day(day: date, *, weekday: bool = False) -> str:
    name = f"{'1er' if day.day == 1 else day.day} {_MONTHS.split()[day.month - 1]} {day.year}"
    return f"{_WEEKDAYS[day.weekday()]} {name}" if weekday else name


def hours(start: datetime, end: datetime) -> str:
    start, end = start.astimezone(DAY_ZONE), end.astimezone(DAY_ZONE)
    if (end - timedelta(hours=1)).date() == start.date():
        return f"le {start:%d/%m} de {start.hour}\u00a0h à {end.hour or 24}\u00a0h"
    return f"du {start:%d/%m} à {start.hour}\u00a0h au {end:%d/%m} à {end.hour}\u00a0h"


def gap(missing: Gap) -> str:
    return (
        f"Trou dans l’export du {long_day(missing.first)} au {long_day(missing.last)} "
        f"({several(missing.days, 'jour')} sans tweet client) : ce n’est pas une période calme."
    )


def incident(row: Row) -> str:
    """One sentence, from a row of `incidents`."""
    peak = "" if row["peak_authors"] == row["authors"] else f", dont {number(row['peak_authors'])}"
    usual = "moins de 1" if row["expected_authors"] < 1 else number(round(row["expected_authors"]))
    return (
        f"{INCIDENT_KINDS[row['kind']]} {hours(row['started_at'], row['ended_at'])} : "
        f"{several(row['authors'], 'client')}{peak} en une heure ({usual} d’habitude) ; "
        f"{share(row['panne_share'], 1)} des tweets signalent une panne."
    )
