"""How large the parts of a file may be. docs/input.md states the same figures."""

from collections.abc import Iterable

from freemind_dagster.domain.errors import InputError

MIB = 1024 * 1024

FILE_BYTES = 4096 * MIB
ROW_SIZE = 16 * MIB
FIELD_BYTES = 4 * MIB
TWEET_CHARACTERS = 100_000
NESTING = 64
COLUMNS = 16_384
HEADER_SEARCH_ROWS = 100


def exceeded(name: str, line: int, what: str) -> InputError:
    return InputError(f"{name}, line {line}: {what}. Remove or shorten that row, then try again.")


def field_too_large(name: str, line: int) -> InputError:
    return exceeded(name, line, f"a field is over the limit of {FIELD_BYTES // MIB} MiB")


def row_too_large(name: str, line: int) -> InputError:
    return exceeded(
        name, line, f"the row is over the limit of {ROW_SIZE // MIB} MiB ({FIELD_BYTES // MIB} MiB a field)"
    )


def file_too_large(name: str, state: str = "") -> InputError:
    return InputError(
        f"{name} is over the limit of {FILE_BYTES // MIB // 1024} GiB{state}. Split it into smaller files."
    )


def check_fields(fields: Iterable[str], name: str, line: int) -> None:
    for field in fields:
        if len(field) > FIELD_BYTES // 4 and len(field.encode(errors="replace")) > FIELD_BYTES:
            raise field_too_large(name, line)
