"""The plot of `daily_stats`. Every run draws it, and Matplotlib would take a second to load and lay it out."""

import io
from collections.abc import Sequence
from math import log1p

from freemind_dagster.storage.rows import Row

_WIDTH, _HEIGHT, _MARGIN = 720, 360, 12
_VOLUME, _ENGAGEMENT = (30, 210), (250, 330)  # the top and the bottom of each panel
_RED, _GREY, _PALE = "#c8102e", "#5b6770", "#b8c0c6"


def daily_activity(stats: Sequence[Row]) -> bytes:
    """A PNG of tweets per day, above the median and quartiles of engagement."""
    from PIL import Image, ImageDraw

    image = Image.new("P", (_WIDTH, _HEIGHT), "white")
    draw = ImageDraw.Draw(image)
    first, last = stats[0]["day"], stats[-1]["day"]
    step = (_WIDTH - 2 * _MARGIN) / ((last - first).days + 1)
    most_tweets = max(row["tweets"] for row in stats)
    most_engagement = max(row["engagement_q3"] or 0 for row in stats)

    def bar(row: Row, panel: tuple[int, int], low: float, high: float, colour: str) -> None:
        """`low` and `high` are shares of the panel's height."""
        middle, half = _MARGIN + step * ((row["day"] - first).days + 0.5), min(6, step * 0.4)
        top, bottom = (panel[1] - share * (panel[1] - panel[0]) for share in (high, low))
        draw.rectangle((middle - half, top, middle + half, bottom), colour)

    for row in stats:
        bar(row, _VOLUME, 0, row["tweets"] / most_tweets, _RED)
        bar(row, _VOLUME, 0, row["replies"] / most_tweets, _GREY)
        if row["engagement_median"] is not None:
            low, median, high = (
                log1p(max(row[f"engagement_{name}"], 0)) / log1p(max(most_engagement, 1))
                for name in ("q1", "median", "q3")
            )
            bar(row, _ENGAGEMENT, low, high, _PALE)
            bar(row, _ENGAGEMENT, median - 0.01, median + 0.01, _RED)
    titles = {
        _VOLUME: f"Tweets per day, up to {most_tweets:,}. Replies are in grey.",
        _ENGAGEMENT: f"Engagement per tweet: median and quartiles, up to {most_engagement:,.0f} on a log scale.",
    }
    for (top, bottom), title in titles.items():
        draw.text((_MARGIN, top - 20), title, "black", font_size=13)
        draw.line((_MARGIN, bottom + 1, _WIDTH - _MARGIN, bottom + 1), "black")
    for share, anchor in ((0, "la"), (0.5, "ma"), (1, "ra")):
        place = (_MARGIN + share * (_WIDTH - 2 * _MARGIN), _ENGAGEMENT[1] + 6)
        draw.text(place, str(first + (last - first) * share), "black", anchor=anchor, font_size=13)
    png = io.BytesIO()
    image.save(png, "PNG")
    return png.getvalue()
