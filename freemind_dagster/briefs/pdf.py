"""A brief as a PDF."""

import io
import re
import unicodedata
from itertools import groupby
from pathlib import Path

import matplotlib
from fpdf import FPDF, FontFace

from freemind_dagster.briefs import charts, document
from freemind_dagster.briefs.document import Block, Bullets, Charts, Grid, Quotation, Text, Tiles
from freemind_dagster.domain.brief import Brief

_INK, _MUTED, _RED, _PALE = "#1f262d", "#66707a", "#c8102e", "#f1f3f5"
# Size, weight, colour, background and the space before, in millimetres.
_STYLES = {
    "title": (15, "B", _INK, None, 0),
    "heading": (10.5, "B", _RED, None, 3),
    "lead": (11.5, "B", _INK, None, 3),
    "plain": (9, "", _INK, None, 2.5),
    "note": (7.5, "", _MUTED, None, 1.2),
    "warning": (8.5, "", _INK, "#fdf1dc", 2),
    "success": (8.5, "", _INK, "#e1f3e6", 2),
}
_LINE = 0.47  # millimetres for each point of type


class _Page(FPDF):
    def __init__(self, brief: Brief) -> None:
        super().__init__(format="A4")
        fonts = Path(matplotlib.get_data_path(), "fonts", "ttf")
        self.add_font("DejaVu", "", fonts / "DejaVuSans.ttf")
        self.add_font("DejaVu", "B", fonts / "DejaVuSans-Bold.ttf")
        self._mark = {"draft": " · BROUILLON", "rejected": " · REJETÉE", "approved": ""}[brief.status]
        self.set_title(document.title(brief.evidence.period))
        self.set_lang("fr")
        self.set_margins(14, 11)
        self.set_auto_page_break(True, 13)
        self.add_page()

    def footer(self) -> None:
        self.set_y(-10)
        self._style(7, colour=_MUTED)
        self.cell(0, 4, f"FreeMind{self._mark} · page {self.page_no()}", align="C")

    def draw(self, block: Block) -> None:
        match block:
            case Text():
                size, weight, colour, background, space = _STYLES[block.style]
                self.ln(space)
                if block.style == "heading" and self.will_page_break(22):
                    self.add_page()
                self._style(size, weight, colour)
                self.set_fill_color(background or "#ffffff")
                self._lines(block.text, fill=bool(background), padding=1 if background else 0)
                self.ln(0.8 if block.style == "heading" else 0)
            case Bullets():
                self._style(9)
                for point in block.points:
                    self.cell(4, 9 * _LINE, "•")
                    self._lines(point)
                    self.ln(0.5)
            case Tiles():
                self._tiles(block)
            case Grid():
                self._grid(block)
            case Quotation():
                self._quotation(block)
            case Charts():
                self.ln(1.5)
                self.image(
                    io.BytesIO(charts.draw(block.evidence)), w=self.epw, alt_text="Graphiques du volume de tweets"
                )

    def _style(self, size: float, weight: str = "", colour: str = _INK) -> None:
        self.set_font("DejaVu", weight, size)
        self.set_text_color(colour)

    def _lines(self, text: str, *, fill: bool = False, padding: int = 0) -> None:
        height = self.font_size_pt * _LINE
        self.multi_cell(0, height, self._drawable(text), align="L", fill=fill, padding=padding, new_x="LMARGIN")

    def _drawable(self, text: str) -> str:
        """DejaVu has every accent but few emoji. A run of signs that it lacks becomes one note in brackets."""
        glyphs = getattr(self.current_font, "cmap", {})
        visible = (
            sign for sign in unicodedata.normalize("NFC", text) if unicodedata.category(sign) not in ("Cf", "Mn")
        )
        runs = (("".join(run), drawn) for drawn, run in groupby(visible, lambda sign: ord(sign) in glyphs))
        marked = "".join(run if drawn else "[autre alphabet]" if run.isalpha() else "[emoji]" for run, drawn in runs)
        # French punctuation must not start a line.
        return re.sub(r" (?=[:;?!»])", "\u00a0", marked)

    def _tiles(self, tiles: Tiles) -> None:
        top, width = self.y + 3, (self.epw + 2) / len(tiles.values)
        self.set_fill_color(_PALE)
        for rank, (label, value) in enumerate(tiles.values.items()):
            left = self.l_margin + rank * width
            self.rect(left, top, width - 2, 13.5, style="F")
            for text, down, size, weight, colour in ((value, 2, 14, "B", _INK), (label, 7.5, 7, "", _MUTED)):
                self._style(size, weight, colour)
                self.set_xy(left, top + down)
                self.cell(width - 2, 5, text, align="C")
        self.set_xy(self.l_margin, top + 13.5)

    def _grid(self, grid: Grid) -> None:
        self.ln(1.5)
        self._style(8.5)
        self.set_draw_color("#d5dade")
        self.set_fill_color("#ffffff")
        with self.table(
            [grid.header, *grid.rows],
            col_widths=[
                max(map(self.get_string_width, column)) + 12 for column in zip(grid.header, *grid.rows, strict=True)
            ],
            text_align="LEFT",
            line_height=8.5 * _LINE,
            padding=(0.6, 1),
            borders_layout="HORIZONTAL_LINES",
            headings_style=FontFace(emphasis="BOLD", fill_color=_PALE),
        ):
            pass

    def _quotation(self, quotation: Quotation) -> None:
        if self.will_page_break(12):
            self.add_page()
        top = self.y
        for text, size, colour in ((f"«\u00a0{quotation.text} »", 8.5, _INK), (quotation.caption, 7, _MUTED)):
            self._style(size, colour=colour)
            self.set_x(self.l_margin + 2)
            self._lines(text)
        self.set_fill_color("#b8c0c6")
        self.rect(self.l_margin + 1, top, 0.5, max(self.y - top, 0), style="F")
        self.ln(1.5)


def render(brief: Brief) -> bytes:
    page = _Page(brief)
    for block in document.blocks(brief):
        page.draw(block)
    return bytes(page.output())
