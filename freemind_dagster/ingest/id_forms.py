"""The ways in which an id is written, and what is left of it once a program has treated it as a number."""

import math
import re
from decimal import Decimal
from typing import Literal, NamedTuple

_SPREADSHEET_DIGITS = 15
_LONGEST = 30
# Spreadsheets write shorter numbers in full, so an exponent on one hides nothing.
_FIRST_ABBREVIATED = 10**11

STATUS_PATTERN = r"/status(?:es)?/(?P<id>[0-9]{1,30})(?:[^0-9]|$)"

_NUMBER = re.compile(r"([0-9]{1,30})(?:[.,]([0-9]{0,30}))?(?:[Ee]\+?([0-9]{1,3}))?")
_GROUPED = re.compile(r"[0-9]{1,3}([\s,.])[0-9]{3}(?:\1[0-9]{3})+|[0-9]{1,3}\s[0-9]{3}")
_STATUS = re.compile(STATUS_PATTERN)


class WrittenId(NamedTuple):
    digits: str
    state: Literal["exact", "spoiled", "round", "binary"] = "exact"
    """`round` ends in zeros as a rounded number does, and `binary` is a float's exact value. Real ids can be both."""
    low: int = 0
    high: int = 0
    """Unless it is exact, the true id is from `low` to `high`."""

    @property
    def ends_in_zeros(self) -> bool:
        """Whether all digits after the 15th are zeros. Other doubtful ids are commoner: about one real id in 100."""
        return not self.digits[_SPREADSHEET_DIGITS:].strip("0")


def is_plain(text: str) -> bool:
    """A quick test that most ids pass: digits that no rounding can have given."""
    if not (text.isdigit() and text.isascii()):
        return False
    if len(text) <= _SPREADSHEET_DIGITS:
        return True
    return len(text) <= _LONGEST and text[-1] != "0" and float(text) != int(text)


def status_id(url: str | None) -> str | None:
    found = _STATUS.search(url) if url else None
    return found[1] if found else None


def parse_id(text: str) -> WrittenId | None:
    if not (text.isascii() and text.isdigit()):
        text = text.lstrip("='’\"").rstrip("'\"").strip()
        if grouped := _GROUPED.fullmatch(text):
            text = re.sub(r"\D", "", grouped[0])
        if not (text.isascii() and text.isdigit()):
            return _from_decimal(text)
    if len(text) <= _SPREADSHEET_DIGITS:
        return WrittenId(text)
    if len(text) > _LONGEST:
        return None
    number = int(text)
    if text[-1] == "0":
        if not text[_SPREADSHEET_DIGITS:].strip("0"):
            return WrittenId(text, "round", *_spreadsheet_range(number))
        # JavaScript prints a float's shortest digits, then zeros.
        if number > 2**53 and Decimal(repr(float(number))) == number:
            return WrittenId(text, "round", *_float_range(number))
    if number > 2**53 and float(number) == number:
        return WrittenId(text, "binary", *_float_range(number))
    return WrittenId(text)


def _from_decimal(text: str) -> WrittenId | None:
    """`123.0`, `1,76E+18` and the like."""
    parts = _NUMBER.fullmatch(text)
    if parts is None:
        return None
    whole, fraction, exponent = parts.groups("")
    shift = int(exponent or 0) - len(fraction)
    number, remainder = divmod(int(whole + fraction) * 10 ** max(shift, 0), 10 ** max(-shift, 0))
    if remainder or number >= 10**_LONGEST:
        return None
    digits = str(number)
    if shift <= 0 or number < _FIRST_ABBREVIATED:
        written = parse_id(digits)
        # With a decimal point, a float's exact value is no coincidence.
        return written._replace(state="spoiled") if written and written.state == "binary" else written
    unit = 10**shift
    low, high = number - unit // 2, number + unit // 2
    if len(digits) > _SPREADSHEET_DIGITS:
        # Excel cuts after 15 digits, then may write that float with 17.
        cut = int(Decimal(f"{number:.{_SPREADSHEET_DIGITS - 1}e}"))
        if float(cut) == float(number):
            wide = _spreadsheet_range(cut)
            low, high = min(low, wide[0]), max(high, wide[1])
        else:
            slack = int(math.ulp(number)) // 2
            low, high = low - slack, high + slack
    return WrittenId(digits, "spoiled", low, high)


def _spreadsheet_range(number: int) -> tuple[int, int]:
    """Excel drops the digits after the 15th. Other programs round a float to 15."""
    unit: int = 10 ** max(len(str(number)) - _SPREADSHEET_DIGITS, 0)
    return number - unit // 2 - int(math.ulp(number)) // 2, number + unit - 1


def _float_range(number: int) -> tuple[int, int]:
    nearest, slack = int(float(number)), int(math.ulp(number)) // 2
    return nearest - slack, nearest + slack
