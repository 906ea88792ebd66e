"""Replies, incidents and gaps in French."""

from collections.abc import Sequence
from datetime import date

from freemind_dagster.desk.terms import known_topics
from freemind_dagster.domain import places
from freemind_dagster.domain.french import counted, hours, long_day, number, percent, short_day
from freemind_dagster.storage.queries.coverage import Gap
from freemind_dagster.storage.rows import Row

NO_REPLY = "sans réponse dans cet export"
REPLY_KINDS: dict[str | None, str] = {None: NO_REPLY, "redirect": "simple renvoi en privé", "help": "réponse"}
INCIDENT_KINDS = {
    "outage": "Panne probable",
    "advert": "Réactions à une annonce",
    "viral": "Fil viral",
    "other": "Afflux inhabituel",
}


_CAUSES = {
    "advert": "Une annonce de l’opérateur fait réagir des clients",
    "viral": "Un tweet très repris fait réagir des clients",
    "other": "Bien plus de clients que d’habitude écrivent, sans cause commune reconnue",
}
_PLACES_IN_A_TITLE = 3


def gap(missing: Gap) -> str:
    first, last = long_day(missing.first), long_day(missing.last)
    return (
        f"Trou dans l’export {f'le {first}' if first == last else f'du {first} au {last}'} "
        f"({counted(missing.days, 'jour')} sans tweet client) : ce n’est pas une période calme."
    )


def partial(days: Sequence[date]) -> str:
    return (
        f"Collecte incomplète sur X le {', le '.join(map(short_day, days))} : des tweets manquent, "
        "et un incident a pu passer inaperçu."
    )


def thin(days: Sequence[date]) -> str:
    return (
        f"L’export a trop peu de tweets pour être complet le {', le '.join(map(short_day, days))}, au bord d’un trou."
    )


def subject(row: Row) -> str | None:
    """What an incident that is no outage is about, in a word or two."""
    named = (name for name in row["topics"] or () if name in known_topics() and not known_topics()[name].is_service)
    return None if row["kind"] in ("outage", "advert") else next(named, None)


def label(row: Row) -> str:
    """A few words, for a list or a mail's subject."""
    if row["kind"] != "outage":
        return subject(row) or INCIDENT_KINDS[row["kind"]]
    return " ".join(["Panne annoncée" if row["notice_id"] else INCIDENT_KINDS["outage"], *_where(row)[:1]])


def title(row: Row) -> str:
    """What happened. It is made of listed topics and places only, so it repeats nothing that a tweet could plant."""
    if row["kind"] == "outage":
        topics = (known_topics().get(name) for name in row["topics"] or ())
        services = [topic.says for topic in topics if topic and topic.is_service][:2]
        outage = "Une panne annoncée par l’opérateur" if row["notice_id"] else "Une panne probable"
        return " ".join(filter(None, [f"{outage} touche {_and(services) or 'des clients'}", _and(_where(row))])) + "."
    if name := subject(row):
        source = ", à partir d’un tweet très repris" if row["kind"] == "viral" else ""
        return f"{known_topics()[name].says} fait réagir des clients{source}."
    return f"{_CAUSES[row['kind']]}."


def _where(row: Row) -> list[str]:
    """A burst is said to be somewhere only if a third of its customers are."""
    least = row["authors"] / 3 if row["found_by"] == "burst" else 0 if row["found_by"] == "notice" else 2
    chosen: list[str] = []
    named = list(zip(row["places"], row["place_authors"] or (), strict=False))
    if row["found_by"] == "notice":  # it may name a town only to say what the fault is near
        named.sort(key=lambda pair: places.place(pair[0]).is_town)
    for name, count in named:
        is_elsewhere = places.departments(chosen).isdisjoint(places.departments([name]))
        if count >= least and name in places.gazetteer().places and is_elsewhere:
            chosen.append(name)
    return [places.where(name) for name in chosen[:_PLACES_IN_A_TITLE]]


def _and(parts: Sequence[str]) -> str:
    return " et ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def named_places(names: Sequence[str], authors: Sequence[int], most: int | None = None) -> list[str]:
    """Each with its customers, if there are several, and then how many are left out."""
    counts = dict(zip(names, authors, strict=False))
    shown = [f"{name} ({number(counts[name])})" if counts.get(name, 0) > 1 else name for name in names[:most]]
    return shown + [counted(len(names) - len(shown), "autre")] * (len(names) > len(shown))


def figures(row: Row) -> str:
    """When, and how many."""
    when = hours(row["started_at"], row["ended_at"]).capitalize()
    if not row["authors"]:
        return f"{when} : aucun tweet de client ne s’y rattache."
    who = counted(row["authors"], "client")
    if row["found_by"] in ("burst", None):
        peak = "" if row["peak_authors"] == row["authors"] else f", dont {number(row['peak_authors'])}"
        usual = "moins de 1" if row["expected_authors"] < 1 else number(round(row["expected_authors"]))
        who += f"{peak} en une heure ({usual} d’habitude)"
    return f"{when} : {who} ; {percent(row['panne_share'])} des tweets signalent une panne."


def incident(row: Row) -> str:
    """Two sentences, from a row of `incidents`."""
    return f"{row['title'] or title(row)} {figures(row)}"
