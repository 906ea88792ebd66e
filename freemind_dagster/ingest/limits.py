"""How large the parts of a file may be. docs/input.md states the same figures."""

from collections.abc import Iterable

from freemind_dagster.ingest.refusals import Refused

MIB = 1024 * 1024

FILE_BYTES = 4096 * MIB
ROW_SIZE = 16 * MIB
FIELD_BYTES = 4 * MIB
TWEET_CHARACTERS = 100_000
NESTING = 64
COLUMNS = 16_384
HEADER_SEARCH_ROWS = 100
SAMPLE_ROWS = 1000
ID_CHARACTERS = 200
# Real files shrink about tenfold. Far beyond that, a small file would keep the reader busy for minutes.
_BOMB_BYTES, _BOMB_RATIO = 64 * MIB, 200


def exceeded(name: str, line: int, what: str) -> Refused:
    return Refused(f"{name}, line {line}: {what}. Remove or shorten that row, then try again.", "too_large")


def field_too_large(name: str, line: int) -> Refused:
    return exceeded(name, line, f"a field is over the limit of {FIELD_BYTES // MIB} MiB")


def row_too_large(name: str, line: int) -> Refused:
    return exceeded(
        name, line, f"the row is over the limit of {ROW_SIZE // MIB} MiB ({FIELD_BYTES // MIB} MiB a field)"
    )


def file_too_large(name: str, state: str = "") -> Refused:
    return Refused(
        f"{name} is over the limit of {FILE_BYTES // MIB // 1024} GiB{state}. Split it into smaller files.", "too_large"
    )


def most_unpacked(packed: int) -> int:
    return min(FILE_BYTES, max(_BOMB_BYTES, _BOMB_RATIO * packed))


def check_unpacked(name: str, packed: int, unpacked: int) -> None:
    if unpacked > FILE_BYTES:
        raise file_too_large(name, " once unpacked")
    if unpacked > most_unpacked(packed):
        raise Refused(f"{name} unpacks to over the limit of {_BOMB_RATIO} times its size. Save it as CSV.", "too_large")


def check_fields(fields: Iterable[str], name: str, line: int) -> None:
    for field in fields:
        if len(field) > FIELD_BYTES // 4 and len(field.encode(errors="replace")) > FIELD_BYTES:
            raise field_too_large(name, line)
