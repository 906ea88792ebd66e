"""Synthèses: a brief's four stages, and a person's decision on it."""

from functools import partial

import streamlit as st

from freemind_dagster.briefs import charts, compose, document, share
from freemind_dagster.briefs.approval import Reading
from freemind_dagster.briefs.document import Block, Bullets, Charts, Grid, Quotation, Text, Tiles
from freemind_dagster.briefs.prose import figure_text
from freemind_dagster.dashboard import session
from freemind_dagster.dashboard.components import days, fields, figures, notices, safe
from freemind_dagster.dashboard.components.brief_controls import Controls
from freemind_dagster.dashboard.components.safe import tag
from freemind_dagster.domain import french
from freemind_dagster.domain.brief import Brief, Figure, Incident, Item, Quote, Series
from freemind_dagster.storage.journal import brief_records
from freemind_dagster.storage.queries import coverage, customers

_STAGES = ("1. Extraire", "2. Valider", "3. Synthétiser", "4. Partager")
_FORMATS = {".pdf": "PDF", ".md": "Markdown", ".json": "JSON"}


def render() -> None:
    gap_days, week = session.settings().gap_days, st.query_params.get("week") == "1"
    with session.read() as db:
        covered, busy = coverage.of(db, gap_days), list(customers.tweets_per_day(db))
        day = days.chosen(busy, covered)
        evidence = compose.evidence_of(db, day, week=week, gap_days=gap_days)
    reading = Reading(evidence, brief_records.records(session.home().journal)[evidence.period.key])
    brief, controls = reading.brief, Controls(reading)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Synthèses", anchor=False)
        st.session_state["week"] = week
        st.toggle(
            "Semaine", key="week", on_change=fields.while_shown(lambda: st.query_params.update(week=str(int(not week))))
        )
        days.picker(day, busy, covered, step=7 if week else 1)
    notices.show()
    controls.conflict()
    _draw(document.status(brief))
    with st.container(horizontal=True, vertical_alignment="center"):
        controls.decision()
    extract, validate, synthesise, sharing = st.tabs(_STAGES, default=_STAGES[2], key="stage")
    with extract:
        _extracted(reading)
    with validate:
        _validated(brief, controls)
    with synthesise, st.container(width=950):
        st.subheader(document.title(brief.evidence.period), anchor=False)
        for block in document.body(brief):
            _draw(block)
    with sharing:
        _downloads(brief)


def _extracted(reading: Reading) -> None:
    safe.caption(
        "Les chiffres, les incidents et les tweets de la période. Ceux que la validation écarte sont à l’étape 2."
    )
    evidence, items = reading.validated, reading.items
    left, right = st.columns([2, 3], gap="large")
    with left:
        header = ("Indicateur", "Valeur", "Semaine précédente")[: 3 if evidence.period.is_week else 2]
        rows = [(f.text, figure_text(f, f.value), figure_text(f, f.previous)) for f in items if isinstance(f, Figure)]
        safe.table(header, (row[: len(header)] for row in rows))
    with right:
        for item in items:
            if isinstance(item, Incident | Quote):
                _item(item)


def _item(item: Item) -> None:
    _draw(document.quotation(item) if isinstance(item, Quote) else Text("plain", item.text))


def _validated(brief: Brief, controls: Controls) -> None:
    evidence = brief.evidence
    safe.caption(
        "Chaque chiffre est recompté à partir des tweets importés ; chaque citation est cherchée dans son tweet."
    )
    with st.container():
        for dropped in evidence.dropped:
            safe.notice("error", f"Écarté. {dropped.what} : {dropped.reason}.")
    advice = "Décochez un élément pour le rayer" if brief.status == "draft" else "Remettez en brouillon pour modifier"
    with st.container(horizontal=True, vertical_alignment="center"):
        safe.text(
            f"{french.counted(len(evidence.items), 'élément gardé')}, {french.counted(len(evidence.dropped), 'écarté')}"
            f", {french.counted(len(evidence.struck), 'rayé')}. {advice}."
        )
        controls.prose()
    left, right = (column.container(gap="xsmall") for column in st.columns([2, 3], gap="large"))
    for item in controls.reading.items:
        if isinstance(item, Figure | Series):
            value = figure_text(item, item.value) if isinstance(item, Figure) else "graphique"
            with left:
                controls.box(item, f"{item.text} : {value}")
        else:
            with right.container(horizontal=True, wrap=False):
                controls.box(item, "Garder")
                _item(item)


def _downloads(brief: Brief) -> None:
    if brief.status != "approved":
        safe.caption("Tant que la synthèse n’est pas approuvée, chaque fichier le dit.")
    with st.container(horizontal=True):
        for suffix, name in _FORMATS.items():
            file, content = f"synthese-{brief.evidence.period.key}{suffix}", partial(share.FORMATS[suffix], brief)
            st.download_button(name, content, file, icon=":material/download:", on_click="ignore")


def _draw(block: Block) -> None:
    match block:
        case Text(style="warning" | "success" as tone):
            safe.notice(tone, block.text)
        case Text(style="note"):
            safe.caption(block.text)
        case Text(style="plain"):
            safe.text(block.text)
        case Text():
            safe.show(tag("big", tag("b", block.text)), classes="fm-text")
        case Bullets():
            safe.show(tag("ul", *(tag("li", point) for point in block.points), classes="fm-list"))
        case Tiles():
            figures.row((label, value, None) for label, value in block.values.items())
        case Grid():
            safe.table(block.header, block.rows)
        case Quotation():
            caption = tag("div", block.caption, classes="fm-muted")
            safe.show(tag("div", block.text, classes="fm-text"), caption, classes="fm-tweet")
        case Charts():
            with st.container(key="brief_charts"):
                st.image(charts.draw(block.evidence), width="stretch")
