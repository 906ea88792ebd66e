"""Synthèses: a brief's four stages, and a person's decision on it."""

from functools import partial

import streamlit as st

from freemind_dagster.briefs import charts, compose, document, share
from freemind_dagster.briefs.document import Block, Bullets, Charts, Grid, Quotation, Text, Tiles
from freemind_dagster.briefs.prose import figure_text
from freemind_dagster.dashboard import session
from freemind_dagster.dashboard.components import days, notices, safe
from freemind_dagster.dashboard.components.safe import tag
from freemind_dagster.domain import french
from freemind_dagster.domain.brief import Brief, Evidence, Figure, Incident, Item, Quote, Series, Status
from freemind_dagster.storage.journal import brief_records
from freemind_dagster.storage.queries import coverage, customers

_STAGES = ("1. Extraire", "2. Valider", "3. Synthétiser", "4. Partager")
_FORMATS = {".pdf": "PDF", ".md": "Markdown", ".json": "JSON"}


def render() -> None:
    gap_days, week = session.settings().gap_days, st.query_params.get("week") == "1"
    with session.read() as db:
        covered, busy = coverage.of(db, gap_days), list(customers.tweets_per_day(db))
        day = days.chosen(busy, covered)
        brief = compose.brief_of(db, session.home().journal, day, week=week, gap_days=gap_days)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Synthèses", anchor=False)
        st.session_state["week"] = week
        st.toggle("Semaine", key="week", on_change=lambda: st.query_params.update(week=str(int(not week))))
        days.picker(day, busy, covered, step=7 if week else 1)
    notices.show()
    _draw(document.status(brief))
    _decision(brief)
    extract, validate, synthesise, sharing = st.tabs(_STAGES, default=_STAGES[2])
    with extract:
        _extracted(brief.evidence)
    with validate:
        _validated(brief)
    with synthesise, st.container(width=950):
        st.subheader(document.title(brief.evidence.period), anchor=False)
        for block in document.body(brief):
            _draw(block)
    with sharing:
        _downloads(brief)


def _decision(brief: Brief) -> None:
    evidence = brief.evidence

    # The callback keeps the evidence that was on the screen, so nobody approves figures that arrived since.
    @notices.guarded
    def decide(status: Status) -> None:
        note, st.session_state["brief_note"] = st.session_state["brief_note"], ""
        brief_records.decide(session.home().journal, evidence, status, session.reviewer(), note)

    with st.container(horizontal=True, vertical_alignment="center"):
        dropped, struck = len(evidence.dropped), len(evidence.struck)
        safe.text(
            f"{french.counted(len(evidence.items), 'élément gardé')}, "
            f"{french.counted(dropped, 'écarté')} à la validation, {french.counted(struck, 'rayé')}."
        )
        st.text_input(
            "Note",
            key="brief_note",
            placeholder="Note (facultative)",
            max_chars=200,
            label_visibility="collapsed",
            width=260,
        )
        if brief.status == "draft":
            st.button("Approuver", key="approve", type="primary", on_click=decide, args=("approved",))
            st.button("Rejeter", key="reject", on_click=decide, args=("rejected",))
        else:
            st.button("Remettre en brouillon", key="reopen", on_click=decide, args=("draft",))


def _extracted(evidence: Evidence) -> None:
    safe.caption(
        "Les chiffres, les incidents et les tweets de la période. Ceux que la validation écarte sont à l’étape 2."
    )
    items = [*evidence.items, *evidence.struck]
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


def _validated(brief: Brief) -> None:
    evidence = brief.evidence
    safe.caption(
        "Chaque chiffre est recompté à partir des tweets importés ; chaque citation est cherchée dans son tweet."
    )
    for dropped in evidence.dropped:
        safe.notice("error", f"Écarté. {dropped.what} : {dropped.reason}.")
    if not evidence.dropped:
        safe.notice("success", "Rien n’a été écarté.")
    items = [*evidence.items, *evidence.struck]
    boxes = {item.key: f"keep_{evidence.digest}_{item.key}" for item in items}

    @notices.guarded
    def synthesise_again() -> None:
        settings, journal, period = session.settings(), session.home().journal, evidence.period
        struck = {key for key, box in boxes.items() if not st.session_state.get(box, True)}
        brief_records.strike(journal, evidence, struck, session.reviewer())
        if settings.brief_prose:
            with session.read() as db:
                fresh = compose.brief_of(db, journal, period.first, week=period.is_week, gap_days=settings.gap_days)
            with st.spinner("Le modèle rédige…"):
                compose.add_prose(settings, journal, fresh, again=struck == {item.key for item in evidence.struck})
        notices.confirm("Synthèse refaite.")

    with st.form("kept"):
        with st.container(horizontal=True, vertical_alignment="center"):
            safe.text("Décochez un élément pour le rayer de la synthèse.")
            st.form_submit_button("Synthétiser à nouveau", key="again", on_click=synthesise_again)
        left, right = (column.container(gap="xsmall") for column in st.columns([2, 3], gap="large"))
        for item in items:
            box = partial(st.checkbox, value=item not in evidence.struck, key=boxes[item.key])
            if isinstance(item, Figure | Series):
                with left:
                    box(f"{item.text} : {figure_text(item, item.value) if isinstance(item, Figure) else 'graphique'}")
            else:
                with right.container(horizontal=True, wrap=False):
                    box("Garder")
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
            for column, (label, value) in zip(
                st.columns(len(block.values), border=True), block.values.items(), strict=True
            ):
                column.metric(label, value)
        case Grid():
            safe.table(block.header, block.rows)
        case Quotation():
            caption = tag("div", block.caption, classes="fm-muted")
            safe.show(tag("div", block.text, classes="fm-text"), caption, classes="fm-tweet")
        case Charts():
            st.image(charts.draw(block.evidence), width="stretch")
