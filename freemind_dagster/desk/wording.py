"""Replies, incidents and gaps in French."""

from collections.abc import Sequence
from datetime import date

from freemind_dagster.domain.french import counted, hours, long_day, number, percent, short_day
from freemind_dagster.storage.queries.coverage import Gap
from freemind_dagster.storage.rows import Row

NO_REPLY = "sans réponse dans cet export"
REPLY_KINDS: dict[str | None, str] = {None: NO_REPLY, "redirect": "simple renvoi en privé", "help": "réponse"}
INCIDENT_KINDS = {
    "outage": "Panne probable",
    "advert": "Réactions à une annonce de l’opérateur",
    "viral": "Fil viral",
    "other": "Afflux sans cause établie",
}


def gap(missing: Gap) -> str:
    return (
        f"Trou dans l’export du {long_day(missing.first)} au {long_day(missing.last)} "
        f"({counted(missing.days, 'jour')} sans tweet client) : ce n’est pas une période calme."
    )


def partial(days: Sequence[date]) -> str:
    return (
        f"Collecte incomplète sur X le {', le '.join(map(short_day, days))} : des tweets manquent, "
        "et un incident a pu passer inaperçu."
    )


def incident(row: Row) -> str:
    """One sentence, from a row of `incidents`."""
    peak = "" if row["peak_authors"] == row["authors"] else f", dont {number(row['peak_authors'])}"
    usual = "moins de 1" if row["expected_authors"] < 1 else number(round(row["expected_authors"]))
    return (
        f"{INCIDENT_KINDS[row['kind']]} {hours(row['started_at'], row['ended_at'])} : "
        f"{counted(row['authors'], 'client')}{peak} en une heure ({usual} d’habitude) ; "
        f"{percent(row['panne_share'])} des tweets signalent une panne."
    )
