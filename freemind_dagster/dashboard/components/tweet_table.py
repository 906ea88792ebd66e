"""A page of tweets, each of which can be opened, and decisions on those that are ticked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from freemind_dagster.dashboard import messages, session, wording
from freemind_dagster.dashboard.components import actions, browser, deciding, declared, notices, safe, tweet_view
from freemind_dagster.dashboard.components.safe import tag
from freemind_dagster.domain import french
from freemind_dagster.domain.declarations import Chosen
from freemind_dagster.domain.labels import VALUES, Label
from freemind_dagster.domain.text import readable
from freemind_dagster.review.choices import Unfit, amend
from freemind_dagster.review.declared import with_usefulness
from freemind_dagster.storage.journal import reviews
from freemind_dagster.storage.rows import Row

_CHANGED: tuple[Label, ...] = ("utile", "categorie", "type_probleme", "sentiment")
_TEXT_SHOWN = 300


@dataclass(frozen=True)
class _Page:
    """The rows as they are on screen. A decision made after `seen` is not in them, and is a conflict."""

    view: str
    rows: Sequence[Row]
    seen: int
    decisions: int

    def key(self, name: str) -> str:
        # A batch that is saved leaves its ticks and its form behind.
        return f"{name}:{self.view}:{st.session_state.get('batches', 0)}"

    def tick(self, row: Row) -> str:
        return self.key(f"tick:{row['id']}")

    def ticked(self) -> list[Row]:
        return [row for row in self.rows if st.session_state.get(self.tick(row))]

    def changes(self) -> dict[Label, Any]:
        chosen = {label: st.session_state.get(self.key(f"bulk_{label}")) for label in _CHANGED}
        return {label: value for label, value in chosen.items() if value is not None}

    def values(self) -> Chosen:
        name, _, value = (st.session_state.get(self.key("bulk_declared")) or "").partition("=")
        return {name: value} if value else {}


def render(rows: Sequence[Row], seen: int, view: str, open_tweet: Callable[[str], None]) -> None:
    """`seen` is `reviews.last_id` from before the rows were read. Each `view` has its own ticks."""
    page: _Page | None = st.session_state.get("table")
    # While a batch is being ticked the list holds still, whatever the others decide.
    if not (page and (page.view, page.decisions) == (view, deciding.count()) and page.ticked()):
        page = st.session_state["table"] = _Page(view, rows, seen, deciding.count())
    ticked = page.ticked()
    meanwhile = {row["id"]: row["reviewer"] for row in reviews.since(session.home().journal, page.seen)}
    with st.container(horizontal=True, vertical_alignment="center"):
        label = "Tout décocher" if ticked else "Tout cocher"
        st.button(label, key=page.key(label), type="tertiary", on_click=_tick_all, args=(page, not ticked))
        safe.caption("Cochez des tweets pour les accepter ou les corriger en lot.")
    with st.container(gap=None):
        for place, row in enumerate(page.rows):
            with st.container(horizontal=True, wrap=False, key=f"row-{place}"):
                st.checkbox("Cocher", key=page.tick(row), label_visibility="collapsed", persist_state="session")
                _cells(row, meanwhile.get(row["id"]))
                st.button(
                    "Ouvrir",
                    key=f"open:{row['id']}",
                    type="tertiary",
                    icon=":material/open_in_full:",
                    on_click=notices.guarded(open_tweet),
                    args=(row["id"],),
                )
    if ticked:
        with st.bottom:  # always in sight, and the rows don't move under the pointer
            _bulk(page)


def _tick_all(page: _Page, ticked: bool) -> None:
    st.session_state.update(dict.fromkeys(map(page.tick, page.rows), ticked))


def _cells(row: Row, decided_by: str | None) -> None:
    words = tag(
        "div",
        browser.if_last_open(row["id"]),
        tag("div", wording.signature(row), classes="fm-text fm-muted"),
        tag("div", safe.shortened(readable(row), _TEXT_SHOWN), classes="fm-text"),
        decided_by and tag("span", f"Décidé entre-temps par {decided_by}", classes="fm-chip fm-warning"),
    )
    safe.show(words, tweet_view.chips(row), classes="fm-row")


def _bulk(page: _Page) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", border=True, key="batch"):
        for label in _CHANGED:
            key = page.key(f"bulk_{label}")
            st.selectbox(wording.LABEL[label], VALUES[label], None, wording.value, key=key, placeholder="Inchangé")
        options, key = declared.options(), page.key("bulk_declared")
        st.selectbox("Motif, service…", list(options), None, options.__getitem__, key=key, placeholder="Inchangé")
        st.text_input("Note", key=page.key("bulk_note"), max_chars=1000)
        verb = "Corriger" if page.changes() or page.values() else "Accepter"
        action = f"{verb} {french.counted(len(page.ticked()), 'tweet')}"
        st.button(action, key=page.key("bulk"), type="primary", on_click=_save, args=(page,))


@notices.guarded
def _save(page: _Page) -> None:
    """Reads the ticks that came with the click, as the last of them may not have been drawn yet."""
    chosen = page.changes()
    try:
        changes = with_usefulness(declared.labels(), page.values(), chosen)
        labels = {row["id"]: amend(row, changes) for row in page.ticked()}
    except Unfit:
        raise messages.Refusal(
            "Rien n’a été enregistré. Un tweet non utile est classé retour client, autre ; et une étiquette qui "
            "manque à l’un des tweets doit être choisie."
        ) from None
    saved = deciding.save(labels, page.seen, st.session_state.get(page.key("bulk_note")), page.values())
    st.session_state["batches"] = st.session_state.get("batches", 0) + 1
    if saved and chosen:
        actions.note_correction(saved, chosen)
