"""A brief's charts, as one PNG."""

import io
from datetime import datetime, time
from typing import TYPE_CHECKING

from freemind_dagster.briefs.extract import history_days
from freemind_dagster.domain import french
from freemind_dagster.domain.brief import Evidence, Incident, Series
from freemind_dagster.domain.labels import TYPES
from freemind_dagster.domain.tweet import DAY_ZONE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_RED, _SLATE, _GREY = "#c8102e", "#44505c", "#b8c0c6"
_INCHES = (7.4, 1.6)


def draw(evidence: Evidence) -> bytes:
    """The evidence must have a series."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=_INCHES, dpi=200, layout="constrained")
    series = sorted(evidence.of_kind(Series), key=lambda one: one.key != "hours")
    compared = evidence.period.is_week and any(key.startswith("type_") for key in evidence.figures)
    panels = figure.subplots(1, len(series) + compared, squeeze=False)[0]
    for axes, one in zip(panels, series, strict=False):
        (_hours if one.key == "hours" else _history)(axes, one, evidence)
        axes.set_title(one.text, fontsize=8, loc="left", fontweight="bold")
    if compared:
        _types(panels[-1], evidence)
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=7, length=2)
        axes.set_ylim(0, max(1, axes.get_ylim()[1]) * 1.2)
        axes.locator_params(axis="y", integer=True, nbins=4)
        if axes.get_legend_handles_labels()[0]:
            axes.legend(fontsize=6.5, frameon=False, loc="upper center", ncols=3, borderaxespad=0, handlelength=1)
    image = io.BytesIO()
    figure.savefig(image, format="png")
    return image.getvalue()


def _bars(axes: "Axes", bars: dict[float, float], colour: str, label: str | None, width: float = 0.8) -> None:
    if bars:
        axes.bar(list(bars), list(bars.values()), width, color=colour, label=label)


def _hours(axes: "Axes", series: Series, evidence: Evidence) -> None:
    def in_incident(hour: int) -> bool:
        start = datetime.combine(evidence.period.first, time(hour), DAY_ZONE)
        return any(one.started_at.replace(minute=0) <= start < one.ended_at for one in evidence.of_kind(Incident))

    for marked, colour, label in ((False, _SLATE, None), (True, _RED, "incident")):
        _bars(axes, {h: n or 0 for h, n in enumerate(series.values) if in_incident(h) == marked}, colour, label)
    axes.set_xticks(range(0, 24, 4), [f"{hour} h" for hour in range(0, 24, 4)])


def _history(axes: "Axes", series: Series, evidence: Evidence) -> None:
    days, period = history_days(evidence.period), evidence.period
    for inside, colour, label in (
        (False, _GREY, None),
        (True, _SLATE, "cette semaine" if period.is_week else "ce jour"),
    ):
        bars: dict[float, float] = {
            at: n for at, n in enumerate(series.values) if n and (days[at] >= period.first) == inside
        }
        _bars(axes, bars, colour, label)
    missing = [at for at, count in enumerate(series.values) if count is None]
    for at in missing:
        label = "pas de données" if at == missing[0] else None
        axes.axvspan(
            at - 0.5, at + 0.5, 0, 0.85, facecolor="#fdf1dc", edgecolor="#e8c58a", hatch="////", lw=0, label=label
        )
    axes.set_xticks(range(0, len(days), 7), [french.short_day(day) for day in days[::7]])
    axes.set_xlim(-1, len(days))


def _types(axes: "Axes", evidence: Evidence) -> None:
    figures = evidence.figures
    shown = {kind.french: figures[key] for kind in TYPES if (key := f"type_{kind.name}") in figures}
    before = {at - 0.2: f.previous for at, f in enumerate(shown.values()) if f.previous is not None}
    _bars(axes, before, _GREY, "semaine précédente", 0.4)
    _bars(axes, {at + 0.2: f.value for at, f in enumerate(shown.values())}, _SLATE, "cette semaine", 0.4)
    axes.set_xticks(range(len(shown)), [name if len(name) < 7 else f"{name[:6]}." for name in shown])
    axes.set_title("Motifs des tweets utiles", fontsize=8, loc="left", fontweight="bold")
