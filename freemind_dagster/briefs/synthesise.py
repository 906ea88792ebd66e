"""The third stage, which needs no model. Each sentence is written only if the items that it rests on were kept."""

from collections.abc import Iterator

from freemind_dagster.desk.wording import INCIDENT_KINDS, NO_REPLY, named_places
from freemind_dagster.domain.brief import Confidence, Evidence, Figure, Incident, NextStep, Synthesis
from freemind_dagster.domain.french import counted, duration, hours, number, percent
from freemind_dagster.domain.labels import TYPES

_FEW_TWEETS = 10
_FEWEST_DAYS_FOR_A_PERCENTAGE = 5
_PLACES_SHOWN = 5
_SLOW_MINUTES = 24 * 60
_LEVELS: tuple[Confidence, ...] = ("élevée", "moyenne", "faible")
_SUPPORT = "Support réseaux sociaux"

# For each flag: what its tweets mention, then the action, the team and the deadline.
_FLAGS = {
    "self_harm": (
        "le suicide ou un geste contre soi",
        "Contacter la personne et lui indiquer le 3114",
        _SUPPORT,
        "Immédiat",
    ),
    "violence": ("un acte violent", "Lire les menaces et alerter si elles sont crédibles", "Sûreté", "Immédiat"),
    "vulnerable": ("une personne vulnérable", "Traiter en priorité les personnes vulnérables", _SUPPORT, "Sous 24 h"),
    "legal": ("un recours ou une autorité", "Examiner les recours annoncés", "Juridique", "Sous 48 h"),
    "churn": ("un départ ou un concurrent", "Rappeler les clients qui parlent de partir", "Fidélisation", "Sous 48 h"),
}
# For each kind of incident: the action, and the team.
_INCIDENTS = {
    "outage": ("Confirmer la panne et sa cause, puis informer les clients", "Réseau"),
    "advert": ("Répondre sous l’annonce qui fait réagir", "Communication"),
    "viral": ("Lire le fil viral et décider d’une réponse publique", "Communication"),
    "other": ("Chercher la cause de l’afflux de tweets", _SUPPORT),
}
_THEMES = INCIDENT_KINDS | {"outage": "Panne"}
_SUPPORT_THEME = "Activité du support"


def synthesise(evidence: Evidence) -> Synthesis:
    values = {key: figure.value for key, figure in evidence.figures.items()}
    found = evidence.of_kind(Incident)
    theme, subject = _headline(evidence, values, found)
    confidence, reasons = _confidence(evidence)
    return Synthesis(
        theme=theme,
        subject=subject,
        key_points=[*_volume(evidence), *_incidents(found), *_subjects(values), *_replies(values)],
        attention=list(_attention(values, found)),
        next_steps=list(_next_steps(evidence, values, found)),
        confidence=confidence,
        confidence_reasons=reasons,
    )


def _types(values: dict[str, float]) -> list[tuple[str, float]]:
    """Commonest first. "Autre" is no subject."""
    counts = [(kind.french, values.get(f"type_{kind.name}", 0)) for kind in TYPES if kind.name != "autre"]
    return sorted((pair for pair in counts if pair[1]), key=lambda pair: -pair[1])


def _headline(evidence: Evidence, values: dict[str, float], found: list[Incident]) -> tuple[str, str]:
    if found:
        main = found[0]
        who = f" : {counted(main.authors, 'client')}" if main.authors else ","
        subject = f"{main.title.removesuffix('.')}{who} {hours(main.started_at, main.ended_at)}."
        return main.subject or _THEMES[main.looks_like], subject
    if evidence.missing_days == len(evidence.period.days):
        return "Données manquantes", "L’export ne couvre pas cette période : on ne peut rien en conclure."
    if values.get("tweets") == 0:
        return "Aucun tweet client", "L’export ne contient aucun tweet de client sur cette période."
    volume = counted(values["tweets"], "tweet client") if "tweets" in values else "Tweets de clients"
    # An incident that was dropped or struck did happen: the brief then says nothing, rather than "none".
    hidden = any(item.key.startswith("incident:") for item in (*evidence.dropped, *evidence.struck))
    incomplete = evidence.partial_days or evidence.missing_days
    calm = ", sur une collecte incomplète" if incomplete else "" if hidden else ", sans incident détecté"
    if types := _types(values):
        return _SUPPORT_THEME, f"{volume}{calm} ; premier motif : {types[0][0].lower()}."
    return _SUPPORT_THEME, f"{volume}{calm}."


def _volume(evidence: Evidence) -> Iterator[str]:
    figures = evidence.figures
    if not (tweets := figures.get("tweets")) or not tweets.value:
        return
    authors = f" de {counted(figures['authors'].value, 'client')}" if "authors" in figures else " de clients"
    comparison = f", contre {number(figures['usual'].value)} un jour ordinaire" if "usual" in figures else ""
    yield f"{counted(tweets.value, 'tweet')}{authors}{comparison or _trend(evidence, tweets)}."


def _trend(evidence: Evidence, tweets: Figure) -> str:
    if tweets.previous is None:
        return ""
    if not _lacks_days(evidence):
        return f", contre {number(tweets.previous)} la semaine précédente{_change(tweets)}"
    days, rate = evidence.figures.get("whole_days"), evidence.figures.get("per_day")
    if not (days and days.previous and rate and rate.previous is not None):
        return ". Il manque trop de jours pour comparer avec la semaine précédente"
    # A few days say more about which weekdays they are than about the week.
    change = _change(rate) if min(days.value, days.previous) >= _FEWEST_DAYS_FOR_A_PERCENTAGE else ""
    return (
        f". Il manque des jours, donc seuls les jours couverts sont comparés : {counted(rate.value, 'tweet')} par jour "
        f"sur {counted(days.value, 'jour')}, contre {number(rate.previous)} sur {counted(days.previous, 'jour')} "
        f"la semaine précédente{change}"
    )


def _lacks_days(evidence: Evidence) -> bool:
    return any(item.key == "whole_days" for item in (*evidence.items, *evidence.struck, *evidence.dropped))


def _change(figure: Figure) -> str:
    if not figure.previous:
        return ""
    change = figure.value - figure.previous
    return f" ({'+' if change >= 0 else '−'}{percent(abs(change), figure.previous)})"


def _incidents(found: list[Incident]) -> Iterator[str]:
    for incident in found[:3]:
        details = (
            ("Mots marquants", incident.terms[:5]),
            ("Lieux cités", named_places(incident.places, incident.place_authors, _PLACES_SHOWN)),
        )
        yield " ".join([incident.text, *(f"{title} : {', '.join(words)}." for title, words in details if words)])
    if rest := found[3:]:
        yield f"{counted(len(rest), 'autre incident')}, de moindre ampleur."


def _subjects(values: dict[str, float]) -> Iterator[str]:
    if types := _types(values)[:3]:
        yield (
            "Principaux motifs identifiés : "
            + ", ".join(f"{name.lower()} ({number(count)})" for name, count in types)
            + "."
        )


def _replies(values: dict[str, float]) -> Iterator[str]:
    if not values.get("tweets") or "answered" not in values:
        return
    if not values["answered"]:
        yield "Aucun tweet n’a de réponse dans cet export."
        return
    parts = [f"{percent(values['answered'], values['tweets'])} des tweets ont une réponse dans cet export"]
    if "median_delay" in values:
        parts.append(f"en {duration(values['median_delay'])} (délai médian)")
    quick = (
        f" ; {number(fast) if fast else 'aucun'} sous 24 h" if (fast := values.get("answered_24h")) is not None else ""
    )
    yield f"{', '.join(parts)}{quick}."


def _only_redirects(values: dict[str, float]) -> bool:
    return "answered" in values and values.get("redirected", 0) > values["answered"] / 2


def _attention(values: dict[str, float], found: list[Incident]) -> Iterator[str]:
    for flag, (mention, *_) in _FLAGS.items():
        if count := values.get(f"flag_{flag}"):
            yield f"{counted(count, 'tweet')} {'évoquent' if count > 1 else 'évoque'} peut-être {mention}."
    if count := values.get("grave_unanswered"):
        yield f"{counted(count, 'tweet grave')} {NO_REPLY}."
    if silent := [one for one in found if one.looks_like == "outage" and not one.notice_id]:
        when = hours(silent[0].started_at, silent[0].ended_at)
        yield f"L’export ne contient aucune annonce officielle pour la panne probable ({when})."
    if _only_redirects(values):
        counts = f"{number(values['redirected'])} sur {number(values['answered'])}"
        yield f"Les réponses se limitent surtout à un renvoi vers une messagerie privée ({counts})."


def _response(incident: Incident) -> tuple[str, str]:
    """The action, and the team."""
    if incident.subject:
        return f"Établir les faits ({incident.subject.lower()}) et décider d’une réponse publique", "Communication"
    if incident.looks_like == "outage" and incident.notice_id:
        return "Suivre le rétablissement et tenir les clients informés", "Réseau"
    return _INCIDENTS[incident.looks_like]


def _next_steps(evidence: Evidence, values: dict[str, float], found: list[Incident]) -> Iterator[NextStep]:
    steps = [
        (f"{action} ({counted(count, 'tweet')})", team, deadline)
        for flag, (_, action, team, deadline) in _FLAGS.items()
        if (count := values.get(f"flag_{flag}"))
    ]
    steps += [(*step, "Immédiat") for step in dict.fromkeys(map(_response, found))]
    if count := values.get("grave_unanswered"):
        steps.append((f"Répondre aux tweets graves {NO_REPLY} ({number(count)})", _SUPPORT, "Sous 24 h"))
    if values.get("median_delay", 0) > _SLOW_MINUTES:
        steps.append(("Ramener la première réponse sous 24 h, les cas graves d’abord", _SUPPORT, "Sous 7 jours"))
    if _only_redirects(values):
        steps.append(("Donner une première aide dans la réponse publique", _SUPPORT, "Sous 7 jours"))
    if evidence.missing_days or evidence.partial_days:
        steps.append(("Importer les jours qui manquent à l’export", "Données", "Sous 7 jours"))
    deadlines = ("Immédiat", "Sous 24 h", "Sous 48 h", "Sous 7 jours")
    for action, team, deadline in sorted(steps, key=lambda step: deadlines.index(step[2])):
        yield NextStep(action=action, team=team, deadline=deadline)


def _confidence(evidence: Evidence) -> tuple[Confidence, list[str]]:
    """Each reason takes it down a level. It is about the data, so neither striking nor a model's prose moves it."""
    values = {item.key: item.value for item in (*evidence.items, *evidence.struck) if isinstance(item, Figure)}
    if evidence.missing_days > len(evidence.period.days) / 2:
        return "faible", [f"{counted(evidence.missing_days, 'jour')} sans données"]
    reasons = []
    if evidence.missing_days:
        reasons.append(f"{counted(evidence.missing_days, 'jour')} sans données")
    if evidence.partial_days:
        reasons.append("collecte incomplète")
    # A day of the previous week may be there in part, without being missing.
    if evidence.previous_missing_days or (not reasons and _lacks_days(evidence)):
        reasons.append("semaine précédente incomplète")
    if dropped := sum(not item.key.startswith("sentence:") for item in evidence.dropped):
        reasons.append(f"{counted(dropped, 'élément écarté')} à la validation")
    tweets = values.get("tweets")
    if tweets is not None and tweets < _FEW_TWEETS:
        reasons.append("peu de tweets")
    if tweets and values.get("doubtful", 0) > tweets / 3:
        share = percent(values["doubtful"], tweets) if "doubtful" in evidence.figures else "plus d’un tiers"
        reasons.append(f"étiquettes incertaines sur {share} des tweets")
    return _LEVELS[min(len(reasons), 2)], reasons
