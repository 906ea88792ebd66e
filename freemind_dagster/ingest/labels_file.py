"""A file of reference labels: an id on each row, with the five labels, some declared ones, or both."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from freemind_dagster.domain.declarations import SHIPPED, Chosen, Declaration, Declarations
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.labels import LABELS, MAX_SCORE, MIN_SCORE, NOT_USEFUL_FORM, VALUES, Label, Value
from freemind_dagster.domain.tweet import RejectedRow
from freemind_dagster.ingest.id_forms import parse_id
from freemind_dagster.ingest.notes import BadRow, Notes, quoted
from freemind_dagster.ingest.tables.detect import open_table
from freemind_dagster.ingest.values import parse_boolean, present

_FAULTS_SHOWN = 5
# Tweets this close in id were posted in the same millisecond. In a wider range, the only match may be another tweet.
_WIDEST_REPAIR = 100_000
_SCORE = re.compile(r"'?([+-]?[0-9]{1,3})(?:[.,]0+)?")
_KEEP_IDS = "Format the id column as text, and copy the ids again from the export"


@dataclass(frozen=True)
class LabelsFile:
    labels: dict[str, dict[Label, Value]]
    """By the id of a known tweet."""
    warnings: list[str]
    declared: dict[str, Chosen] = field(default_factory=dict)


def read_labels(path: Path, known_ids: Collection[str], declarations: Declarations = ()) -> LabelsFile:
    """Refuses the whole file for one bad value. Rows with no label, or about an unknown tweet, only get a warning."""
    ids, notes = _Ids(frozenset(known_ids)), Notes()
    five, others = _columns(path, declarations, notes)
    table = open_table(path, ("id", *five), [label.name for label in others])
    declared: dict[str, Chosen] = {}
    labels: dict[str, dict[Label, Value]] = {}
    lines: dict[str, int] = {}
    faults = []
    for row in table.rows():
        try:
            if isinstance(row, RejectedRow):
                raise BadRow(row.reason)
            cells = {label: cell for label in five if (cell := present(row.values.get(label)))}
            chosen = {one.name: _chosen(one, cell) for one in others if (cell := present(row.values.get(one.name)))}
            if not cells and not chosen:
                notes.add("Rows with no label were skipped", row.line)
                continue
            given = _values(cells) if cells else None
            if (tweet := ids.find(present(row.values.get("id")) or "", row.line, notes)) is None:
                continue
            if (given and labels.setdefault(tweet, given) != given) or (
                chosen and declared.setdefault(tweet, chosen) != chosen
            ):
                raise BadRow(f"tweet {tweet} has other labels at line {lines[tweet]}. Keep one of the two rows")
            lines.setdefault(tweet, row.line)
        except BadRow as fault:
            faults.append(f"{table.name}, line {row.line}: {fault}.")
    if faults:
        more = [f"And {len(faults) - _FAULTS_SHOWN:,} more."] if len(faults) > _FAULTS_SHOWN else []
        raise InputError("\n".join([*faults[:_FAULTS_SHOWN], *more, "Correct the file; none of it was used."]))
    warnings = [*table.notes.sentences(), *notes.sentences()]
    if not labels and not declared:
        advice = "Import their export with `freemind run FILE` first, and check the ids."
        raise InputError(" ".join([f"{table.name} labels no tweet of this home.", *warnings, advice]))
    return LabelsFile(labels, [f"{table.name}: {warning}" for warning in warnings], declared)


def _columns(path: Path, declarations: Declarations, notes: Notes) -> tuple[tuple[Label, ...], list[Declaration]]:
    """The labels to read. A file that has declared ones may lack the five."""
    try:
        table = open_table(path, ("id",), (*LABELS, *(label.name for label in declarations)))
        rows = [row.values for row in table.rows() if not isinstance(row, RejectedRow)]
    except InputError:
        return LABELS, []  # the second reading says all that it lacks
    has_five, others = all(label in table.columns for label in LABELS), []
    for label in declarations:
        cells = [cell for row in rows if (cell := present(row.get(label.name)))]
        if cells and has_five and label.name in SHIPPED and not any(map(label.parse, cells)):
            notes.add(f"The column {label.name} has none of the values of that label, and was passed over")
        elif cells:
            others.append(label)
    if others and not has_five and (some := [label for label in LABELS if label in table.columns]):
        notes.add(f"Without all five labels, {', '.join(some)} can't be used")
    return (() if others and not has_five else LABELS), others


def _chosen(label: Declaration, cell: str) -> str:
    if (value := label.parse(cell)) is None:
        raise BadRow(f"{label.name} is {quoted(cell)}. Give one of {', '.join(label.names)}")
    return value


def _values(cells: Mapping[Label, str]) -> dict[Label, Value]:
    given = {label: _value(label, cell) for label, cell in cells.items()}
    if given.get("utile") is False:
        given = NOT_USEFUL_FORM | given
    if missing := [label for label in LABELS if label not in given]:
        raise BadRow(f"{missing[0]} is empty. Give {_allowed(missing[0])}")
    return {label: given[label] for label in LABELS}


def _value(label: Label, cell: str) -> Value:
    value: Value | None
    if label == "utile":
        value = parse_boolean(cell)
    elif label == "score_gravite":
        number = _SCORE.fullmatch(cell.replace("\N{MINUS SIGN}", "-"))
        value = int(number[1]) if number else None
    else:  # `Très négatif` is `tres_negatif`
        letters = "".join(c for c in unicodedata.normalize("NFKD", cell) if not unicodedata.combining(c))
        value = re.sub(r"[\s-]+", "_", letters.lower())
    if value is None or value not in VALUES[label]:
        raise BadRow(f"{label} is {quoted(cell)}. Give {_allowed(label)}")
    return value


def _allowed(label: Label) -> str:
    if label == "score_gravite":
        return f"a whole number from {MIN_SCORE} to {MAX_SCORE}"
    return "one of " + ", ".join(str(value).lower() for value in VALUES[label])


@dataclass
class _Ids:
    known: frozenset[str]

    @cached_property
    def _numbers(self) -> list[int]:
        return sorted(int(known) for known in self.known if known.isascii() and known.isdigit())

    def find(self, cell: str, line: int, notes: Notes) -> str | None:
        """The known tweet that the cell names, even if a spreadsheet has rounded its last digits."""
        if cell in self.known:
            return cell
        written = parse_id(cell)
        if written is None:
            raise BadRow(f"the id is {quoted(cell)}. Give the tweet's number")
        if written.state != "spoiled" and written.digits in self.known:
            return written.digits
        if written.state != "exact":
            near = self._numbers[bisect_left(self._numbers, written.low) : bisect_right(self._numbers, written.high)]
            if len(near) > 1 or (written.high - written.low > _WIDEST_REPAIR and written.state == "spoiled"):
                raise BadRow(f"a spreadsheet has rounded the id {quoted(cell)} too much to find its tweet. {_KEEP_IDS}")
            if near and written.high - written.low <= _WIDEST_REPAIR:
                notes.add("Ids that a spreadsheet had rounded were matched to the only tweet that fits", line, cell)
                return str(near[0])
        notes.add("Rows about tweets that this home doesn't hold were skipped", line, cell)
        return None
