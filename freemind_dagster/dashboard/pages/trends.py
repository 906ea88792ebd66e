"""Tendances: a label week by week, what is rising, and the subjects that have no value yet."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

import streamlit as st

from freemind_dagster.dashboard import navigation, session
from freemind_dagster.dashboard.components import fields, notices, safe
from freemind_dagster.dashboard.components.safe import tag
from freemind_dagster.desk.trends import groups, new_value, rising, weeks
from freemind_dagster.domain import french
from freemind_dagster.domain.days import Window
from freemind_dagster.domain.declarations import Declaration
from freemind_dagster.domain.trends import Example, ValueWeek, by_value
from freemind_dagster.storage import labels_toml
from freemind_dagster.storage.queries import coverage, current_tables

_WEEKS_SHOWN, _VALUES_DRAWN, _EXAMPLES_SHOWN, _TEXT_SHOWN = 12, 6, 3, 280


def render() -> None:
    st.title("Tendances", anchor=False)
    notices.show()
    with session.read() as db:
        labels = {label.name: label for label in weeks.labels(db)}
        covered = coverage.of(db, session.settings().gap_days)
    mondays = sorted({weeks.monday(day) for day in covered.covered_days()}, reverse=True)
    if not mondays:
        st.info("Il n’y a encore aucun tweet de client.")
        return
    with st.container(horizontal=True):
        label = labels[_choice("Étiquette", "label", {name: one.french for name, one in labels.items()}, "motif")]
        week = date.fromisoformat(_choice("Semaine du", "week", {str(day): french.long_day(day) for day in mondays}))
    with session.read() as db:
        found = weeks.of(db, label, covered, Window(last=week + timedelta(6)), _WEEKS_SHOWN)
    _rising([one for one in found if one.week == week])
    if values := by_value(found):
        st.subheader("Tweets utiles par semaine", anchor=False)
        st.echarts_chart(_chart(values[:_VALUES_DRAWN]), height=280, alt="Les valeurs les plus fréquentes, par semaine")
        _table(label, values)
    if label.default:
        _groups(label)


def _choice(title: str, key: str, options: dict[str, str], default: str = "") -> str:
    """It is kept in the address."""
    wanted = st.query_params.get(key, default)
    st.session_state[f"trends_{key}"] = wanted if wanted in options else next(iter(options))

    def keep() -> None:
        st.query_params[key] = st.session_state[f"trends_{key}"]

    return str(
        st.selectbox(
            title,
            list(options),
            format_func=options.__getitem__,
            key=f"trends_{key}",
            on_change=fields.while_shown(keep),
        )
    )


def _rising(week: Sequence[ValueWeek]) -> None:
    st.subheader("En hausse", anchor=False)
    rises = sorted((one for one in week if one.rising), key=lambda one: -one.customers)
    if week[0].usual is None:
        safe.caption(f"Pour juger une semaine, il faut un jour complet et {rising.FEWEST_WEEKS} semaines avant elle.")
    elif not rises:
        safe.caption("Rien n’augmente au-delà du hasard cette semaine-là.")
    for one in rises:
        with st.container(border=True):
            safe.show(tag("b", one.title), f" : {one.in_french}", classes="fm-text")
            _examples(one.examples)


def _examples(examples: Sequence[Example]) -> None:
    shown = examples[:_EXAMPLES_SHOWN]
    safe.show(*(tag("div", safe.shortened(one.text, _TEXT_SHOWN), classes="fm-text fm-tweet") for one in shown))
    navigation.tweet_link(shown[0].id, "Ouvrir le premier exemple")


def _chart(values: Sequence[Sequence[ValueWeek]]) -> dict[str, Any]:
    """A week with no data breaks the lines."""
    first, last = values[0][0].week, values[0][-1].week
    mondays = [first + timedelta(days) for days in range(0, (last - first).days + 1, 7)]
    counts = [{one.week: one.tweets for one in its} for its in values]
    return {
        "animation": False,
        "grid": {"left": 0, "right": 25, "top": 46, "bottom": 4, "containLabel": True},
        "legend": {"top": 0, "type": "scroll"},
        "tooltip": {"trigger": "axis", "renderMode": "richText"},
        "xAxis": {"type": "category", "data": [french.day(day, "dd/MM/yy") for day in mondays]},
        "yAxis": {"type": "value", "minInterval": 1},
        "series": [
            {"name": its[0].title, "type": "line", "showAllSymbol": True, "data": list(map(count.get, mondays))}
            for its, count in zip(values, counts, strict=True)
        ],
    }


def _table(label: Declaration, values: Sequence[Sequence[ValueWeek]]) -> None:
    rows: list[list[object]] = [
        [its[0].title, *(tag("b", f"{one.tweets}\u00a0↑") if one.rising else one.tweets for one in its)]
        for its in values
    ]
    days = [tag("span", cell, classes="fm-muted") for cell in ("Jours complets", *(one.days for one in values[0]))]
    safe.table([label.french, *(french.short_day(one.week) for one in values[0])], [*rows, days])
    safe.caption("↑ : en hausse au-delà du hasard. Les jours et les semaines sans données ne comptent pas.")


def _groups(label: Declaration) -> None:
    st.subheader("Sujets sans valeur", anchor=False)
    safe.caption("Les sujets qui reviennent parmi les tweets auxquels aucune valeur ne convient bien.")
    if not st.toggle("Chercher ces sujets", key="trends_groups"):
        return
    home = session.home()
    if label not in labels_toml.load(home.root):
        safe.notice("info", "Cette étiquette a changé. Le prochain traitement l’appliquera à tous les tweets.")
    found = _found(label, session.settings().doubt_below, current_tables.version(home))
    if not found:
        safe.caption("Aucun sujet ne revient assez pour mériter un nom.")
    for group in found:
        with st.container(border=True):
            safe.show(*(tag("span", word, classes="fm-chip fm-neutral") for word in group.words), classes="fm-chips")
            period = f"du {french.day(group.first)} au {french.day(group.last)}"
            safe.caption(f"{french.counted(len(group.tweets), 'tweet')} de {group.customers} clients, {period}")
            _examples(group.tweets)
            _adoption(label, group)


@st.cache_resource(max_entries=8, show_spinner="Recherche des sujets…")
def _found(label: Declaration, doubt_below: float, version: str) -> list[groups.Group]:
    with session.read() as db:
        return groups.of(db, label, Window(), doubt_below)


def _adoption(label: Declaration, group: groups.Group) -> None:
    key = f"{label.name}:{group.name}"

    def add() -> None:
        title, means = (st.session_state[f"{field}:{key}"] for field in ("title", "means"))
        new_value.add(session.home(), label.name, group, title, means, lambda _: None, wait=False)
        notices.confirm("Valeur ajoutée")

    with st.expander("En faire une valeur"):
        safe.caption("Ces tweets seront ses exemples.")
        safe.table(("Tweet",), ((safe.shortened(one.text, _TEXT_SHOWN),) for one in group.tweets[:50]))
        with st.form(key, border=False):
            st.text_input("Nom", key=f"title:{key}", max_chars=60)
            st.text_input("Ce qu’elle désigne", key=f"means:{key}")
            st.form_submit_button("Ajouter la valeur", key=f"add:{key}", on_click=notices.guarded(add))
