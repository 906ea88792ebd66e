"""A brief laid out as plain blocks, which Markdown, the PDF and the dashboard each draw in their own way."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import shorten
from typing import Literal

from freemind_dagster.briefs.extract import COVERED
from freemind_dagster.briefs.prose import figure_text
from freemind_dagster.desk import wording
from freemind_dagster.domain import french
from freemind_dagster.domain.brief import Brief, Evidence, Period, Quote, Sentence, Series
from freemind_dagster.domain.flags import FLAG_NAMES
from freemind_dagster.domain.text import decode
from freemind_dagster.domain.trends import by_value

_HEADLINE_FIGURES = ("tweets", "authors", "grave", "answered_24h", "median_delay")
_COMPARED_FIGURES = (*COVERED, *_HEADLINE_FIGURES[:3], "type_panne", "flag_churn", "answered", *_HEADLINE_FIGURES[3:])
_MOTIFS_SHOWN, _EXAMPLE_CHARS = 6, 200
_UNSEEN = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Text:
    style: Literal["title", "heading", "lead", "plain", "note", "warning", "success"]
    text: str


@dataclass(frozen=True)
class Bullets:
    points: list[str]


@dataclass(frozen=True)
class Tiles:
    values: dict[str, str]


@dataclass(frozen=True)
class Grid:
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]


@dataclass(frozen=True)
class Quotation:
    text: str
    caption: str


@dataclass(frozen=True)
class Charts:
    evidence: Evidence


Block = Text | Bullets | Tiles | Grid | Quotation | Charts


def title(period: Period) -> str:
    if period.is_week:
        return f"Synthèse de la semaine du {french.long_day(period.first)}"
    return f"Synthèse du {french.long_day(period.first, weekday=True)}"


def status(brief: Brief) -> Text:
    decision = brief.decision
    if not decision or decision.status == "draft":
        return Text("warning", "BROUILLON : personne n’a encore approuvé cette synthèse.")
    signed = one_line(f"par {decision.reviewer} le {french.moment(decision.at)}")
    if brief.status == "draft":
        return Text("warning", f"BROUILLON : la synthèse a changé depuis la décision prise {signed}.")
    note = f" {one_line(decision.note)}" if decision.note else ""
    if brief.status == "approved":
        return Text("success", f"Approuvée {signed}.{note}")
    return Text("warning", f"REJETÉE {signed}.{note}")


def one_line(text: str) -> str:
    return " ".join(_UNSEEN.sub(" ", text).split())


def quotation(quote: Quote) -> Quotation:
    facts = [
        french.moment(quote.created_at, "dd/MM 'à' HH:mm"),
        *([] if quote.gravity is None else [f"gravité {quote.gravity}"]),
        *(FLAG_NAMES[flag] for flag in quote.flags),
        wording.REPLY_KINDS[quote.reply_kind],
        f"tweet {quote.tweet_id}",
    ]
    return Quotation(one_line(decode(quote.text)) + " […]" * quote.cut, one_line(" · ".join(facts)))


def blocks(brief: Brief) -> Iterator[Block]:
    yield Text("title", title(brief.evidence.period))
    yield status(brief)
    yield from body(brief)


def body(brief: Brief) -> Iterator[Block]:
    evidence, synthesis = brief.evidence, brief.synthesis
    reasons = f" ({', '.join(synthesis.confidence_reasons)})" if synthesis.confidence_reasons else ""
    yield Text("lead", synthesis.subject)
    yield Text("note", f"Thème : {synthesis.theme} · Confiance : {synthesis.confidence}{reasons}")
    yield from (Text("warning", note) for note in evidence.coverage_notes)
    yield from _figures(evidence)
    if sentences := evidence.of_kind(Sentence):
        yield Text("plain", " ".join(sentence.text for sentence in sentences))
        yield Text(
            "note", "Paragraphe rédigé par un modèle de langage ; ses nombres et ses citations ont été vérifiés."
        )
    yield from _section("Points clés", synthesis.key_points)
    if evidence.of_kind(Series):
        yield Charts(evidence)
    yield from _trends(evidence)
    yield from _section("Points d’attention", synthesis.attention)
    if synthesis.next_steps:
        yield Text("heading", "Prochaines étapes")
        yield Grid(("Action", "Équipe", "Échéance"), [(s.action, s.team, s.deadline) for s in synthesis.next_steps])
    if quotes := evidence.of_kind(Quote):
        yield Text("heading", "Tweets à lire")
        yield from map(quotation, quotes)
    yield from _section("Écarté à la validation", [one_line(f"{d.what} : {d.reason}.") for d in evidence.dropped])
    struck = f", {french.counted(len(evidence.struck), 'rayé')} à la relecture" if evidence.struck else ""
    yield Text(
        "note",
        f"Validation : {french.counted(len(evidence.items) + len(evidence.struck), 'élément vérifié')}, "
        f"{french.counted(len(evidence.dropped), 'écarté')}{struck}. Seuls les tweets de clients sont comptés, "
        "à l’heure de Paris. Motifs, gravité et signalements sont automatiques et peuvent se tromper.",
    )


def _section(heading: str, points: list[str]) -> list[Block]:
    return [Text("heading", heading), Bullets(points)] if points else []


def _trends(evidence: Evidence) -> Iterator[Block]:
    """The commonest motifs, and any that is rising."""
    values = [its for rank, its in enumerate(by_value(evidence.trends)) if rank < _MOTIFS_SHOWN or its[-1].rising]
    if not values:
        return
    yield Text("heading", "Pourquoi les clients écrivent")
    weeks = (french.short_day(one.week) + f" ({one.days} j)" * (one.days < 7) for one in values[0])
    rows = [(one_line(its[0].title), *(french.number(one.tweets) for one in its)) for its in values]
    yield Grid(("Tweets, semaine du", *weeks), rows)
    rises = [its[-1] for its in values if its[-1].rising]
    for one in rises:
        yield Text("plain", one_line(f"En hausse : {one.title}, {one.in_french}."))
        for tweet in one.examples[:1]:
            yield Quotation(
                shorten(one_line(tweet.text), _EXAMPLE_CHARS, placeholder=" […]"), one_line(f"tweet {tweet.id}")
            )
    if not rises and values[0][-1].usual is not None:
        yield Text("note", "Aucun motif n’augmente au-delà du hasard.")


def _figures(evidence: Evidence) -> Iterator[Block]:
    figures, week = evidence.figures, evidence.period.is_week
    shown = [figures[key] for key in (_COMPARED_FIGURES if week else _HEADLINE_FIGURES) if key in figures]
    if shown and week:
        rows: list[tuple[str, ...]] = [(f.text, figure_text(f, f.value), figure_text(f, f.previous)) for f in shown]
        yield Grid(("Indicateur", "Cette semaine", "Semaine précédente"), rows)
    elif shown:
        yield Tiles({figure.text: figure_text(figure, figure.value) for figure in shown})
