"""The explorer's filters. The URL holds them, and the widgets follow it."""

from collections.abc import Callable, Mapping
from datetime import date
from functools import partial
from typing import Any

import streamlit as st

from freemind_dagster.dashboard import wording
from freemind_dagster.dashboard.components import actions, declared, fields, notices, safe
from freemind_dagster.domain.labels import MAX_SCORE, MIN_SCORE, VALUES
from freemind_dagster.storage.queries.filters import Filters

TITLES = {
    "search": "Recherche",
    "last_days": "Période",
    "from": "Du",
    "to": "Au",
    "author": "Auteur",
    "author_kind": "Comptes",
    "utile": "Utile",
    "categorie": "Catégorie",
    "type_probleme": "Type de problème",
    "sentiment": "Sentiment",
    "min_gravite": "Gravité minimale",
    "max_gravite": "Gravité maximale",
    "checker_status": "Contrôle",
    "label_source": "Étiqueté par",
    "label": "Motif, service…",
    "by": "Ventiler par",
    "order": "Tri",
}
ORDERS = {"recent": "Plus récents", "oldest": "Plus anciens", "gravity": "Plus graves", "doubt": "Moins sûrs"}
CHOICES: dict[str, Mapping[Any, str]] = {
    "type_probleme": {value: wording.value(value) for value in VALUES["type_probleme"]},
    "categorie": {value: wording.value(value) for value in VALUES["categorie"]},
    "sentiment": {value: wording.value(value) for value in VALUES["sentiment"]},
    "checker_status": wording.STATUS,
    "label_source": wording.SOURCE,
    "author_kind": wording.AUTHOR_KIND,
    "utile": {"true": "Oui", "false": "Non"},
    "last_days": {"1": "Dernier jour", **{str(days): f"{days} derniers jours" for days in (7, 30, 90)}},
    "order": ORDERS,
}
_SECONDARY = ("from", "to", "author", "utile", "min_gravite", "max_gravite", "checker_status", "label_source")


def worded(name: str, param: str) -> str:
    """A filter's value, as the URL has it, in French. A search or an author stays untrusted text."""
    if not (choices := _choices(name)):
        return param
    return ", ".join(choices.get(part, part) for part in param.split(","))


def _choices(name: str) -> Mapping[Any, str]:
    return declared.options() if name == "label" else CHOICES.get(name, {})


def render(filters: Filters, span: tuple[date, date]) -> None:
    params = filters.params()
    bar = st.container(key="filters")
    columns = [*bar.columns([3, 1]), *bar.columns(4)]
    with columns[0]:
        _text("search", params, "Mots, « expression », @pseudo, lien", ":material/search:")
    with columns[1]:
        _one("last_days", params, "Tout l’export")
    for column, name in zip(columns[2:], ("type_probleme", "categorie", "sentiment", "label"), strict=True):
        with column:
            _several(name, filters)
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.popover("Plus de filtres", icon=":material/tune:"), st.container(width=420):
            _dates(filters, span)
            _text("author", params, "@pseudo", None)
            _one("utile", params, "Tous")
            _gravity(filters)
            for name in ("checker_status", "label_source", "author_kind"):
                _several(name, filters)
        if params != actions.DEFAULTS:
            clear = notices.guarded(actions.clear_filters)
            st.button("Tout effacer", key="clear", type="tertiary", icon=":material/close:", on_click=clear)
        _remind(params)


def _remind(params: Mapping[str, str]) -> None:
    """The filters that the closed panel would hide."""
    chips = [f"{TITLES[name]} : {worded(name, params[name])}" for name in _SECONDARY if name in params]
    chips.append(f"{TITLES['author_kind']} : {worded('author_kind', params.get('author_kind', 'tous'))}")
    safe.show(*(safe.tag("span", chip, classes="fm-chip fm-neutral") for chip in chips), classes="fm-chips")


def bound(name: str, value: object, changes: Callable[[Any], Mapping[str, object]] | None = None) -> dict[str, Any]:
    """The arguments that make a widget show `value`, and write its changes to the URL."""
    key = f"filter_{name}"
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value

    def changed() -> None:
        new = st.session_state[key]
        actions.set_filters(changes(new) if changes else {name: new})

    return {"key": key, "on_change": fields.while_shown(notices.guarded(changed))}


def _text(name: str, params: Mapping[str, str], placeholder: str, icon: str | None) -> None:
    st.text_input(TITLES[name], placeholder=placeholder, icon=icon, max_chars=200, **bound(name, params.get(name, "")))


def _one(name: str, params: Mapping[str, str], everything: str) -> None:
    value = params.get(name, "")
    words = {"": everything, **CHOICES[name]}
    words.setdefault(value, f"{value} derniers jours")
    st.selectbox(TITLES[name], list(words), format_func=words.__getitem__, **bound(name, value))


def _several(name: str, filters: Filters) -> None:
    options, words = list(_choices(name)), partial(worded, name)
    chosen = [value for value in options if value in getattr(filters, name)]
    st.multiselect(
        TITLES[name], options, format_func=words, placeholder="Tous", select_all=False, wrap=True, **bound(name, chosen)
    )


def _dates(filters: Filters, span: tuple[date, date]) -> None:
    days = [day for day in (*span, filters.first, filters.last) if day]
    for column, name, day in zip(st.columns(2), ("from", "to"), (filters.first, filters.last), strict=True):
        column.date_input(
            TITLES[name], None, min_value=min(days), max_value=max(days), format="DD/MM/YYYY", **bound(name, day)
        )


def _gravity(filters: Filters) -> None:
    def changes(scores: tuple[int, int]) -> dict[str, object]:
        low, high = scores
        return {"min_gravite": low if low > MIN_SCORE else None, "max_gravite": high if high < MAX_SCORE else None}

    low = MIN_SCORE if filters.min_gravite is None else filters.min_gravite
    high = MAX_SCORE if filters.max_gravite is None else filters.max_gravite
    st.slider("Gravité", MIN_SCORE, MAX_SCORE, **bound("gravite", (low, high), changes))
