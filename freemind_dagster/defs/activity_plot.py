"""Plots, as PNG bytes."""

import io
from collections.abc import Sequence

from freemind_dagster.storage.rows import Row


def daily_activity(stats: Sequence[Row]) -> bytes:
    """Tweets per day, above the median and quartiles of engagement, from the rows of `daily_stats`."""
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4), dpi=90, layout="constrained")
    volume, engagement = figure.subplots(2, sharex=True, height_ratios=(2, 1))
    days = [row["day"] for row in stats]
    width = min(12, max(1, 300 / ((days[-1] - days[0]).days + 1)))
    volume.vlines(days, 0, [row["tweets"] for row in stats], color="#c8102e", linewidth=width, label="all")
    volume.vlines(days, 0, [row["replies"] for row in stats], color="#5b6770", linewidth=width, label="replies")
    volume.set(title="Tweets per day", ylim=(0, None))
    volume.legend(frameon=False)
    counted = [row for row in stats if row["engagement_median"] is not None]
    days, low, median, high = (
        [row[name] for row in counted] for name in ("day", "engagement_q1", "engagement_median", "engagement_q3")
    )
    engagement.vlines(days, low, high, color="#b8c0c6", linewidth=width)
    engagement.plot(days, median, ".", color="#c8102e", markersize=3)
    engagement.set_title("Engagement per tweet: median and quartiles")
    engagement.set_yscale("symlog")
    engagement.set_ylim(bottom=-0.2)
    locator = AutoDateLocator()  # type: ignore[no-untyped-call]
    engagement.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    image = io.BytesIO()
    figure.savefig(image, format="png")
    return image.getvalue()
