"""The declared labels, as the pages word and offer them."""

import streamlit as st

from freemind_dagster.dashboard import session, wording
from freemind_dagster.domain.declarations import Chosen, Declaration, Declarations
from freemind_dagster.domain.labels import Labels
from freemind_dagster.storage.queries import current_tables
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse import declared


def labels() -> Declarations:
    """Those that the tables have: an edit of `labels.toml` shows after the next run."""
    return _labels(current_tables.version(session.home()))


@st.cache_resource(max_entries=4, show_spinner=False)
def _labels(version: str) -> Declarations:
    if not version:
        return ()
    with session.read() as db:
        return declared.of(db)


def french(label: Declaration, name: str | None) -> str:
    return next((value.french for value in label.values if value.name == name), name or "Sans valeur")


def options() -> dict[str, str]:
    """Every value of every label, as the filter `label` spells it. The words are the team's: show them as text."""
    return {f"{one.name}={value.name}": f"{one.french} : {value.french}" for one in labels() for value in one.values}


def words(chosen: Chosen) -> list[str]:
    """A choice that is no longer declared is shown as it was made."""
    known = {name: label for label in labels() for name in (label.name, *label.was)}
    return [
        f"{label.french} : {french(label, label.today.get(value, value))}"
        if (label := known.get(name))
        else f"{name} : {value}"
        for name, value in chosen.items()
    ]


def summary(five: Labels | None, chosen: Chosen) -> str:
    return " ; ".join([wording.summary(five), *words(chosen)])


def told(row: Row) -> Chosen:
    """A tweet's values, but for the defaults, which say little."""
    return {one.name: row[one.name] for one in labels() if row.get(one.name) not in (None, one.default)}
