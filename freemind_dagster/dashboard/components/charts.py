"""The explorer's charts: useful customer tweets, and their mean gravity, over time."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from freemind_dagster.dashboard import wording
from freemind_dagster.domain import french
from freemind_dagster.domain.declarations import Declaration
from freemind_dagster.domain.labels import TYPES
from freemind_dagster.storage.queries.coverage import Gap
from freemind_dagster.storage.queries.explorer import Slice

COLOURS: dict[str | None, str] = {**{subject.name: subject.colour for subject in TYPES}, None: "#555555"}
# Those of the types, and two more of the same palette. Grey stays for the rest.
_PALETTE = (*(subject.colour for subject in TYPES if subject.name != "autre"), "#009e73", "#f0e442", "#332288")
_GRID = {"left": 0, "right": 15, "top": 46, "bottom": 4, "containLabel": True}
_DATES = {"alignMinLabel": "left", "alignMaxLabel": "right", "hideOverlap": True}


@dataclass(frozen=True)
class Timeline:
    unit: str
    start_of: Callable[[date], date]
    names: dict[date, str]
    """Every period from the first to the last, by its first day."""
    missing: dict[date, float]
    """The share of a period's days that lie in a gap of the export."""


def timeline(slices: Sequence[Slice], gaps: Sequence[Gap]) -> Timeline:
    first, last = min(part.day for part in slices), max(part.day for part in slices)
    length = (last - first).days + 1
    unit = "jour" if length <= 100 else "semaine" if length <= 730 else "mois"

    def start_of(day: date) -> date:
        return day - timedelta({"jour": 0, "semaine": day.weekday(), "mois": day.day - 1}[unit])

    days = [first + timedelta(offset) for offset in range(length)]
    in_gaps = {gap.first + timedelta(offset) for gap in gaps for offset in range(gap.days)}
    form = {"jour": "dd/MM", "semaine": "dd/MM/yy", "mois": "MM/y"}[unit]
    lengths = Counter(map(start_of, days))
    lost = Counter(start_of(day) for day in days if day in in_gaps)
    missing = {start: count / lengths[start] for start, count in lost.items()}
    return Timeline(unit, start_of, {start: french.day(start, form) for start in lengths}, missing)


def volume(slices: Sequence[Slice], time: Timeline) -> dict[str, Any]:
    counts: Counter[tuple[str | None, date]] = Counter()
    for part in slices:
        counts[part.type_probleme, time.start_of(part.day)] += part.tweets
    looks = {kind: (wording.value(kind) if kind else "Sans type", colour) for kind, colour in COLOURS.items()}
    return _stacked(counts, looks, time)


def volume_by(label: Declaration, parts: Sequence[tuple[date, str | None, int]], time: Timeline) -> dict[str, Any]:
    """The commonest values have a colour each, and the others are added up."""
    totals: Counter[str | None] = Counter()
    for _, value, tweets in parts:
        totals[value] += tweets
    ranked = sorted(label.values, key=lambda value: -totals[value.name])
    looks: dict[str | None, tuple[str, str]] = {
        value.name: (value.french, colour) for value, colour in zip(ranked, _PALETTE, strict=False)
    }
    counts: Counter[tuple[str | None, date]] = Counter()
    for day, value, tweets in parts:
        counts[value if value in looks else None, time.start_of(day)] += tweets
    return _stacked(counts, looks | {None: ("Le reste", COLOURS["autre"])}, time)


def _stacked(
    counts: Counter[tuple[str | None, date]], looks: Mapping[str | None, tuple[str, str]], time: Timeline
) -> dict[str, Any]:
    present = {kind for kind, _ in counts}
    series = [
        {
            "name": name,
            "type": "bar",
            "stack": "tweets",
            "color": colour,
            "barMaxWidth": 40,
            "data": [None if time.missing.get(start) == 1 else counts[kind, start] for start in time.names],
        }
        for kind, (name, colour) in looks.items()
        if kind in present
    ]
    return _chart(time, series, {"minInterval": 1})


def gravity(slices: Sequence[Slice], time: Timeline) -> dict[str, Any]:
    sums: Counter[date] = Counter()
    scored: Counter[date] = Counter()
    for part in slices:
        sums[time.start_of(part.day)] += part.gravity_sum
        scored[time.start_of(part.day)] += part.scored
    means = [round(sums[start] / scored[start], 1) if scored[start] else None for start in time.names]
    line = {
        "name": "Gravité moyenne",
        "type": "line",
        "color": "#c8102e",
        "data": means,
        "showAllSymbol": True,
        "symbolSize": 4,
    }
    return _chart(time, [line], {})


def _chart(time: Timeline, series: list[dict[str, Any]], y_axis: dict[str, Any]) -> dict[str, Any]:
    periods = {"type": "category", "data": list(time.names.values()), "axisLabel": _DATES}
    # On axes of its own, so that it fills each missing period from side to side and from top to bottom.
    shading = {
        "name": "Absent de l’export",
        "type": "bar",
        "xAxisIndex": 1,
        "yAxisIndex": 1,
        "barWidth": "100%",
        "color": "rgba(128, 132, 149, 0.18)",
        "tooltip": {"show": False},
        "data": [{"value": 1, "itemStyle": {"opacity": time.missing.get(start, 0)}} for start in time.names],
    }
    return {
        "animation": False,
        "grid": _GRID,
        "legend": {"type": "scroll", "top": 0, "itemWidth": 12, "itemHeight": 12},
        "tooltip": {"trigger": "axis"},
        "xAxis": [periods, periods | {"show": False, "axisPointer": {"show": False}}],
        "yAxis": [{"type": "value", **y_axis}, {"type": "value", "max": 1, "show": False}],
        "series": [*series, shading] if time.missing else series,
    }
