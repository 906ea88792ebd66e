"""The fourth stage: a brief as Markdown, JSON or PDF."""

import json
import re
from collections.abc import Callable, Sequence

from freemind_dagster.briefs import document
from freemind_dagster.briefs.document import Block, Bullets, Charts, Grid, Quotation, Text, Tiles
from freemind_dagster.briefs.extract import history_days
from freemind_dagster.domain import french
from freemind_dagster.domain.brief import Brief, Evidence, Series

# What would make markup, or a link of a bare address.
_MARKUP = re.compile(r"[\\`*_\[\]<>|#&~$@]|:(?=//)|(?<=www)\.")
_TEXT_FORMS = {"title": "# {}", "heading": "## {}", "lead": "**{}**", "note": "*{}*", "plain": "{}"}
_LEVELS = "▁▂▃▄▅▆▇█"


def as_markdown(brief: Brief) -> str:
    return "\n\n".join(map(_markdown, document.blocks(brief))) + "\n"


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _markdown(block: Block) -> str:
    match block:
        case Text():
            return _TEXT_FORMS.get(block.style, "> **{}**").format(_escaped(block.text))
        case Bullets():
            return "\n".join(f"- {_escaped(point)}" for point in block.points)
        case Tiles():
            return _table(list(block.values), [list(block.values.values())])
        case Grid():
            return _table(block.header, block.rows)
        case Quotation():
            return f"> « {_escaped(block.text)} »\n>\n> *{_escaped(block.caption)}*"
        case Charts():
            return "\n".join(
                ["```text", *(_spark(one, block.evidence) for one in block.evidence.of_kind(Series)), "```"]
            )


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(map(_escaped, row))} |" for row in (header, ["---"] * len(header), *rows))


def _spark(series: Series, evidence: Evidence) -> str:
    """A chart made of characters, so that the file stands alone."""
    top = max(count or 0 for count in series.values)
    bars = "".join("?" if n is None else _LEVELS[(n * 8 - 1) // top] if n else " " for n in series.values)
    days = history_days(evidence.period)
    start, end = ("  0 h", "23 h") if series.key == "hours" else map(french.short_day, (days[0], days[-1]))
    legend = " ; ? = pas de données" * (None in series.values)
    return f"{series.text} (maximum : {french.number(top)}{legend})\n{start} |{bars}| {end}"


def _as_pdf(brief: Brief) -> bytes:
    from freemind_dagster.briefs import pdf

    return pdf.render(brief)


FORMATS: dict[str, Callable[[Brief], bytes]] = {
    ".pdf": _as_pdf,
    ".md": lambda brief: as_markdown(brief).encode(),
    ".json": lambda brief: (json.dumps(brief.shared(), ensure_ascii=False, indent=2) + "\n").encode(),
}
