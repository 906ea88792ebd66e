"""Results go to standard output; progress and warnings to standard error."""

import json
import math
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from rich.cells import cell_len

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """On one line, with control characters spelled out: a tweet must not drive the terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(message: str) -> None:
    print(*map(harmless, message.split("\n")), sep="\n", file=sys.stderr, flush=True)


def to_json(value: object) -> str:
    text = json.dumps(_plain(value), ensure_ascii=False)
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None  # JSON has neither NaN nor infinity
    if isinstance(value, datetime | date | time):
        return value.isoformat()
    return value if value is None or isinstance(value, bool | int | str) else str(value)


def print_json_list(items: Iterable[object]) -> None:
    separator = "["
    for item in items:
        print(separator, to_json(item), sep="\n", end="")
        separator = ","
    print("[]" if separator == "[" else "\n]")


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [[harmless(name) for name in columns], *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * min(width, 80) for width in widths])
    for line in lines:
        print(
            "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)).rstrip()
        )


def print_facts(facts: Sequence[tuple[str, object]]) -> None:
    width = max(len(name) for name, _ in facts) + 1
    for name, value in facts:
        print(f"{name + ':':<{width}} {harmless(str(value))}")


def _cell(value: object) -> str:
    if value is None:
        return "NULL"
    return to_json(value) if isinstance(value, bool | list | dict) else harmless(str(value))
