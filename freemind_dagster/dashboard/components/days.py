"""Choosing a day, and drawing days with the export's gaps."""

from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from typing import Any

import streamlit as st

from freemind_dagster.dashboard import navigation
from freemind_dagster.dashboard.components import fields
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.storage.queries.coverage import Coverage

_DAYS_SHOWN = 365
_GAP_COLOUR = "rgba(128, 132, 149, 0.14)"


def latest(days: Sequence[date], coverage: Coverage) -> date:
    """The last of these days that has come: one tweet dated in the future must not move "now"."""
    today = datetime.now(DAY_ZONE).date()
    return max((day for day in days if day <= today), default=coverage.last)


def chosen(days: Sequence[date], coverage: Coverage) -> date:
    """The day in the URL, or else the last of `days`."""
    try:
        return min(max(date.fromisoformat(st.query_params["day"]), coverage.first), coverage.last)
    except (KeyError, ValueError):
        return latest(days, coverage)


def picker(day: date, days: Sequence[date], coverage: Coverage, step: int = 1) -> None:
    """The arrows go to the nearest of `days` that is at least `step` days away."""

    def go(target: date | None) -> None:
        st.query_params["day"] = str(target or day)

    def arrow(label: str, icon: str, target: date | None) -> None:
        st.button(label, icon=f":material/{icon}:", on_click=go, args=(target,), disabled=not target)

    with st.container(horizontal=True, width="content", wrap=False):
        arrow("Avant", "chevron_left", max((one for one in days if (day - one).days >= step), default=None))
        _calendar(day, coverage, go)
        arrow("Après", "chevron_right", min((one for one in days if (one - day).days >= step), default=None))


def _calendar(day: date, coverage: Coverage, go: Callable[[date | None], None]) -> None:
    st.session_state["day"] = day
    st.date_input(
        "Jour",
        key="day",
        min_value=coverage.first,
        max_value=coverage.last,
        format="DD/MM/YYYY",
        label_visibility="collapsed",
        width=130,
        on_change=fields.while_shown(lambda: go(st.session_state["day"])),
    )


def link(page: str, label: str, day: date) -> None:
    st.page_link(navigation.page(page), label=label, query_params={"day": str(day)})


def chart(series: Sequence[dict[str, Any]], coverage: Coverage, alt: str) -> None:
    """Bars over time, with the gaps shaded. It opens on the last year."""
    gaps = {
        "name": "Absent de l’export",
        "type": "bar",
        "stack": "days",
        "color": _GAP_COLOUR,
        "data": [],
        "markArea": {
            "silent": True,
            "itemStyle": {"color": _GAP_COLOUR},
            "data": [[{"xAxis": str(day)} for day in gap] for gap in coverage.gaps],
        },
    }
    start = max(coverage.first, coverage.last - timedelta(days=_DAYS_SHOWN))
    option = {
        "animation": False,
        "grid": {"left": 0, "right": 24, "top": 36, "bottom": 42, "containLabel": True},
        "legend": {"top": 0, "itemWidth": 12, "itemHeight": 12},
        "tooltip": {"trigger": "axis"},
        "xAxis": {
            "type": "time",
            "min": str(coverage.first - timedelta(days=1)),
            "max": str(coverage.last + timedelta(days=1)),
            "axisLabel": {"formatter": "{dd}/{MM}/{yy}", "hideOverlap": True},
        },
        "yAxis": {"type": "value", "minInterval": 1},
        "dataZoom": [
            {
                "type": "slider",
                "startValue": str(start - timedelta(days=1)),
                "height": 16,
                "bottom": 8,
                "showDetail": False,
            }
        ],
        "series": [{"type": "bar", "stack": "days", "barMaxWidth": 30, **one} for one in series]
        + ([gaps] if coverage.gaps else []),
    }
    st.echarts_chart(option, height=270, alt=alt)
