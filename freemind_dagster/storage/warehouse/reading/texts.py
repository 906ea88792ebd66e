"""The SQL for the texts that the reader keeps in `extra`. `full_text` itself is never changed."""

from freemind_dagster.domain.tweet import REPAIRED


def found(key: str, table: str = "") -> str:
    """Few rows have one, and the first test spares the others a parsing."""
    extra = f"{table}.extra" if table else "extra"
    return f"""if(contains({extra}, '"{key}"'), json_extract_string({extra}, '$."{key}"'), NULL)"""


def readable(table: str = "") -> str:
    """The repaired copy of a damaged text, else the text. It is spelt as `full_text` is, and so needs decoding."""
    return f"coalesce({found(REPAIRED, table)}, {f'{table}.' if table else ''}full_text)"


READABLE = readable()


def whole_retweet(text: str, original: str) -> str:
    """A retweet that was cut with an ellipsis, completed from its original if that is known."""
    prefix = f"regexp_extract({text}, '^RT @\\w+: ')"
    return f"""CASE WHEN starts_with({text}, 'RT @') AND ends_with({text}, '…')
                         AND starts_with({original}, left(rtrim({text}[length({prefix}) + 1:], '…'), 20))
                         AND length({prefix} || {original}) >= length({text})
                    THEN {prefix} || {original} ELSE {text} END"""
