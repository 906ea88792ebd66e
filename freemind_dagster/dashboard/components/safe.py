"""The one way to show untrusted text: tweets, names, model answers, file names and error messages.

Streamlit reads Markdown in nearly every string (`write`, `caption`, `error`, `toast`, titles, labels, help, the options
of radios and pills, the cells of `st.table`), and Markdown loads remote images. Pass those only the project's own
words. The cells of `st.dataframe`, the options of a select box and the value of a text box are plain text already.
"""

import re
from collections.abc import Iterable, Sequence
from html import escape
from typing import Literal

import streamlit as st

from freemind_dagster.domain.text import decode

Tone = Literal["info", "success", "warning", "error"]

# Control characters, and the overrides that make a text read backwards.
_INVISIBLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LONG_CELL = 30


class Html(str):
    """Markup made by `tag`, in which every text is escaped."""


def plain(value: object) -> str:
    return _INVISIBLE.sub("", str(value))


def tag(name: str, *children: object, classes: str = "") -> Html:
    """An element styled by style.css. A child is another tag, or else shown as text; None is left out."""
    inside = "".join(child if isinstance(child, Html) else _escaped(child) for child in children if child is not None)
    return Html(f'<{name} class="{escape(classes)}">{inside}</{name}>')


def _escaped(value: object) -> str:
    return escape(plain(value)).replace("\n", "<br>")


def show(*children: object, classes: str = "") -> None:
    st.html(tag("div", *children, classes=classes))


def text(value: object) -> None:
    show(value, classes="fm-text")


def caption(value: object) -> None:
    show(value, classes="fm-text fm-muted")


def notice(kind: Tone, message: object) -> None:
    show(message, classes=f"fm-text fm-notice fm-{kind}")


def one_line(full_text: str, most: int | None = None) -> str:
    """A tweet for a cell of `st.dataframe`, cut to `most` characters."""
    return shortened(decode(full_text), most)


def shortened(words: str, most: int | None = None) -> str:
    """The same, for a text that is already decoded."""
    line = " ".join(plain(words).split())
    return line if most is None or len(line) <= most else line[: most - 1].rstrip() + "…"


def table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    lines = [tag("tr", *map(_cell, row)) for row in rows]
    titles = tag("tr", *(tag("th", name) for name in header))
    show(tag("table", titles, *lines, classes="fm-table"), classes="fm-scroll")


def _cell(value: object) -> Html:
    """Only a long text, which may hold a link, is broken in mid-word."""
    is_long = not isinstance(value, Html) and len(str(value)) > _LONG_CELL
    return tag("td", value, classes="fm-long" if is_long else "")
