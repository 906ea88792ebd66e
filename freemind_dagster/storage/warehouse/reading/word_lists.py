"""The SQL that looks for a word list's entries in a text."""

from collections.abc import Mapping

from freemind_dagster.domain.flags import FLAGS, WordList

# Composing accents is slow, and few texts have any that stand apart.
_COMPOSED = r"if(regexp_matches(full_text, '[\x{300}-\x{36f}]'), nfc_normalize(full_text), full_text)"
# A copy of `full_text` as the lists' patterns want it: in lower case, without links or escapes, its symbols set apart.
SEARCHED = rf"""' ' || regexp_replace(
    lower(regexp_replace({_COMPOSED}, 'https?://[^\s\\]+|\\[nr]|&(?:amp|gt|lt);', ' ', 'g')),
    '[\x{{2101}}-\x{{10ffff}}]', ' \0 ', 'g') || ' '"""
_ACCENTS = r"[^\x00-\x7f\xa0«»°œ’…€\x{2600}-\x{27bf}\x{1f300}-\x{1faff}]"


def unaccented(text: str) -> str:
    """`strip_accents`, which is slow on any text beyond ASCII. Most need only a few letters replaced."""
    for accented, plain in zip("éèêàçô", "eeeaco", strict=True):
        text = f"replace({text}, '{accented}', '{plain}')"
    return (
        f"list_transform([{text}], lambda rest: if(regexp_matches(rest, '{_ACCENTS}'), strip_accents(rest), rest))[1]"
    )


def bare(text: str) -> str:
    """A text that is in lower case and without accents, as the lists of cases want it: without punctuation."""
    return rf"regexp_replace({text}, '[^a-z0-9œ \x{{2101}}-\x{{10ffff}}]+', ' ', 'g')"


def _without_exceptions(name: str, text: str = "searched") -> str:
    return f"regexp_replace({text}, ${name}_exceptions, ' _ ', 'g')"


def has_words(name: str, text: str = "searched") -> str:
    """Whether a text that is spelt as `SEARCHED` spells it has an entry of this list."""
    return f"regexp_matches({_without_exceptions(name, text)}, ${name}_words)"


def _words(name: str) -> str:
    # A match takes the space on each side, so two entries in a row need two spaces between them.
    found = f"regexp_extract_all(replace({_without_exceptions(name)}, ' ', '  '), ${name}_words, 1)"
    tidy = rf"list_transform({found}, lambda words: regexp_replace(words, '\s+', ' ', 'g'))"
    # Few texts get past the first test, which is quick.
    return f"CASE WHEN regexp_matches(searched, ${name}_words) THEN list_sort(list_distinct({tidy})) END"


def flagged(tweets: str) -> str:
    """A query for the `id`, `flags` and `flag_words` of `tweets`."""
    found = ", ".join(f"{flag}: nullif({flag}, [])" for flag in FLAGS)
    return f"""
    SELECT id, list_filter([{", ".join(f"if(len({flag}) > 0, '{flag}', NULL)" for flag in FLAGS)}],
                           lambda flag: flag IS NOT NULL) AS flags,
           json_merge_patch('{{}}', to_json({{{found}}})) AS flag_words
    FROM (SELECT id, {", ".join(f"{_words(flag)} AS {flag}" for flag in FLAGS)}
          FROM (SELECT id, {SEARCHED} AS searched FROM {tweets}))"""


def parameters(lists: Mapping[str, WordList]) -> dict[str, str]:
    return {f"{name}_{part}": pattern for name, entries in lists.items() for part, pattern in vars(entries).items()}
