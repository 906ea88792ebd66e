"""A page of tweets, each of which can be opened, and decisions on those that are ticked."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from freemind_dagster.dashboard import wording
from freemind_dagster.dashboard.components import actions, deciding, notices, safe
from freemind_dagster.domain import french
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.labels import VALUES, Label
from freemind_dagster.review.choices import Unfit, amend
from freemind_dagster.storage.rows import Row

_CHANGED: tuple[Label, ...] = ("utile", "categorie", "type_probleme", "sentiment")
_ROW_HEIGHT = 68
_TEXT_SHOWN = 185
_MOMENT = "dd/MM/y\u00a0HH:mm"
_STATES = {
    **dict(zip(wording.STATUS.values(), ("gray", "orange", "red"), strict=True)),
    **dict.fromkeys(wording.SOURCE.values(), "blue"),
}


def render(rows: Sequence[Row], seen: int, open_tweet: Callable[[str], None]) -> None:
    """`seen` is `reviews.last_id` from before the rows were read."""
    # A selection is a list of places, so it must not outlive these very rows.
    key = f"table:{hash(tuple(row['id'] for row in rows))}:{deciding.count()}"
    first_seen = st.session_state.get("table_seen", (None, seen))
    seen = first_seen[1] if first_seen[0] == key else seen
    st.session_state["table_seen"] = (key, seen)
    safe.caption("Cochez des tweets pour les accepter ou les corriger en lot.")
    column = st.column_config
    opened = notices.guarded(lambda: open_tweet(rows[st.session_state["opened"]["row"]]["id"]))
    state = st.dataframe(
        pd.DataFrame(map(_cells, rows)),
        key=key,
        hide_index=True,
        height="content",
        row_height=_ROW_HEIGHT,
        on_select="rerun",
        selection_mode="multi-row",
        alt="Les tweets de cette page",
        column_config={
            "open": column.ButtonColumn("", key="opened", on_click=opened, width=60, type="tertiary"),
            "Tweet": column.TextColumn(width=430),
            "Auteur": column.TextColumn(width=120),
            "Étiquettes": column.TextColumn(width=150),
            "Gravité": column.NumberColumn(width=60),
            "Confiance": column.TextColumn(width=75, alignment="right"),
            "État": column.MultiselectColumn(width=115, options=list(_STATES), color=list(_STATES.values())),
        },
    )
    if ticked := [rows[place] for place in state.selection.rows]:
        with st.bottom:  # always in sight, and the rows don't move under the pointer
            _bulk(ticked, seen)


def _cells(row: Row) -> dict[str, Any]:
    subject = (
        ["Non utile"] if row["utile"] is False else [wording.value(row[n]) for n in ("categorie", "type_probleme")]
    )
    by_model = row["label_source"] == "model"
    return {
        "open": "Ouvrir",
        "Auteur": f"@{safe.one_line(row['screen_name'])} {french.moment(row['created_at'], _MOMENT)}",
        "Tweet": safe.one_line(row["full_text"], _TEXT_SHOWN),
        "Étiquettes": " · ".join([*subject, wording.value(row["sentiment"])]),
        "Gravité": row["score_gravite"],
        "Confiance": french.percent(row["confidence"] if by_model else None),
        "État": [wording.STATUS[row["checker_status"]] if by_model else wording.SOURCE[row["label_source"]]],
    }


def _bulk(rows: Sequence[Row], seen: int) -> None:
    keys = {name: f"bulk_{name}:{deciding.count()}" for name in (*_CHANGED, "note")}

    def changes() -> dict[Label, Any]:
        return {label: value for label in _CHANGED if (value := st.session_state.get(keys[label])) is not None}

    @notices.guarded
    def save() -> None:
        chosen = changes()
        try:
            labels = {row["id"]: amend(row, chosen) for row in rows}
        except Unfit:
            raise InputError(
                "Rien n’a été enregistré. Un tweet non utile est classé retour client, autre ; et une étiquette qui "
                "manque à l’un des tweets doit être choisie."
            ) from None
        saved = deciding.save(labels, seen, st.session_state.get(keys["note"]))
        if saved and chosen:
            actions.note_correction(saved, chosen)

    with st.container(horizontal=True, vertical_alignment="bottom", border=True):
        for label in _CHANGED:
            options = VALUES[label]
            st.selectbox(wording.LABEL[label], options, None, wording.value, key=keys[label], placeholder="Inchangé")
        st.text_input("Note", key=keys["note"], max_chars=1000)
        verb = "Corriger" if changes() else "Accepter"
        st.button(f"{verb} {french.counted(len(rows), 'tweet')}", key="bulk", type="primary", on_click=save)
