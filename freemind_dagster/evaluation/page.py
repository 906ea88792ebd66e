"""An evaluation as one HTML page, which loads nothing and runs nothing."""

import base64
import io
from html import escape

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from freemind_dagster.domain.text import decode
from freemind_dagster.evaluation import tables
from freemind_dagster.evaluation.scoring import LabelResult, Report

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>FreeMind evaluation</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1d2327; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin: 2.5rem 0 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: 1rem 0 }
th, td { border-bottom: 1px solid #dde1e4; padding: .25rem .8rem; text-align: left; vertical-align: top }
td { white-space: pre-line; overflow-wrap: break-word; max-width: 30rem }
img { max-width: 100% }
.warning { background: #fff4d6; border-left: 4px solid #d99a00; padding: .5rem .8rem }
</style>
<h1>FreeMind evaluation</h1>"""
_RED = "#c8102e"


def page(report: Report) -> str:
    parts = [_HEAD, f"<p>{escape(tables.subject(report))}</p>"]
    parts += [f'<p class="warning">{escape(warning)}</p>' for warning in report.warnings]
    parts += [_table(tables.figures(report)), "<p>Higher is better, but for the mean error.</p>"]
    for label, result in report.labels.items():
        parts += [
            f"<h2>{label}</h2><p>{escape(tables.summary(result))}</p>",
            f'<img alt="Confusion matrix and calibration of {label}" src="data:image/png;base64,{_plots(result)}">',
            _table(tables.classes(result)),
        ]
    if worst := [[row.id, decode(row.full_text), tables.differences(row)] for row in report.worst_errors]:
        parts += ["<h2>Worst errors</h2>", _table(tables.TextTable(["id", "tweet", "labels"], worst))]
    return "\n".join(parts) + "\n</html>\n"


def _table(table: tables.TextTable) -> str:
    def line(tag: str, cells: list[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    return "\n".join(["<table>", line("th", table.columns), *(line("td", row) for row in table.rows), "</table>"])


def _plots(result: LabelResult) -> str:
    figure = Figure(figsize=(11, 3.2 + min(len(result.classes), 12) * 0.2), dpi=90, layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    _confusion(left, result)
    _calibration(right, result)
    image = io.BytesIO()
    figure.savefig(image, format="png")
    return base64.b64encode(image.getvalue()).decode()


def _confusion(axes: Axes, result: LabelResult) -> None:
    counts, names = np.array(result.confusion), [tables.word(row.value) for row in result.classes]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.55 else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour, fontsize=9)
    slant = {"rotation": 30, "ha": "right"} if len("".join(names)) > 45 else {}
    axes.set_xticks(range(len(names)), names, **slant)  # type: ignore[arg-type]
    axes.set_yticks(range(len(names)), names)
    axes.set(title="Confusion, shaded by share of the row", xlabel="given", ylabel="reference")


def _calibration(axes: Axes, result: LabelResult) -> None:
    axes.plot([0, 1], [0, 1], "--", color="#b8c0c6")
    if bins := result.calibration:
        sizes = np.array([part.tweets for part in bins])
        areas = 12 + 400 * sizes / sizes.sum()
        axes.scatter([part.confidence for part in bins], [part.accuracy for part in bins], areas, _RED, clip_on=False)
    else:
        axes.text(0.5, 0.6, "The model gave no confidence", ha="center")
    axes.set(title="Calibration, sized by tweets", xlabel="confidence", ylabel="accuracy", xlim=(0, 1), ylim=(0, 1.04))
