"""The SQL that finds the places that a text names."""

from collections.abc import Iterable
from functools import cache

from freemind_dagster.domain.places import gazetteer, words
from freemind_dagster.storage.warehouse.schema import literal

_NOT_PROSE = r"https?://[^\s\\]+|@\w+|\\[nr]"
_NUMBER = (
    r"(?i:\b(?:dans le|d[ée]partement|dept\.?) )(?:\d\d|97\d|2[AB])\b"
    r"|(?i:\b(?:dans|idem|pareil) )\d\d ?(?:[.!?]|$)|\((?:\d\d|97\d)\)|\b\d{5}(?: ?[A-Z][A-Za-zà-ÿ]|\))"
)
_NAME = r"((?:(?:Sainte?|Ste?|La|Les?) )?[A-ZÉ][a-zà-ÿ][A-Za-zà-ÿ]{1,30}(?:-[A-Za-zÉà-ÿ]{1,30}){0,4})"
_AFTER_A_PREPOSITION = rf"(?i:(?:^|[^a-zà-ÿ])(?:à|sur|vers|secteur|commune de|ville de|près de|côté de)) {_NAME}"
_BEFORE_A_NUMBER = rf"{_NAME} \((?:\d\d|\d{{5}})\)"
_ACCENTS = str.maketrans({letters[0]: f"[{letters}]" for letters in ("aàâ", "cç", "eéèê", "iî", "oô")})


def _key(text: str) -> str:
    return f"regexp_replace(lower(strip_accents({text})), '[^a-z0-9]', '', 'g')"


def _list(items: Iterable[str]) -> str:
    """As one constant: a list of hundreds takes longer to plan than a day's tweets take to read."""
    return f"string_split({literal('|'.join(items))}, '|')"


def _keys(names: Iterable[str]) -> str:
    return _list("".join(words(name)) for name in names)


def _accented(names: Iterable[list[str]]) -> str:
    """A pattern that finds at least these names, in a text as it was written."""
    spelt = "|".join("[^a-z]*".join(word.translate(_ACCENTS) for word in name) for name in names)
    return rf"(?:[^a-z]|\\n)(?:{spelt})[^a-z]"


@cache
def named(text: str) -> str:
    """A list of the places in the SQL expression `text`: towns first, then departments, then regions.

    A listed place is given by its usual name. Any other is a capitalised name after "à" or "sur", or
    before a department's number.
    """
    known = gazetteer()
    keys, names = _keys(known.places), _list(place.name for place in known.places.values())
    plain = [words(name) for name in known.places if name not in known.ambiguous and not name.isdigit()]
    # The longest first, or Seine-Saint-Denis would be read as a shorter name.
    listed = rf"\b(?:{'|'.join(sorted((' ?'.join(name) for name in plain), key=len, reverse=True))})\b"
    ambiguous = rf"(?i:(?:^|[^a-zà-ÿ])(?:(?:à|sur|de|du|en|le|la) |l['’]))({'|'.join(known.ambiguous)})(?:$|[^\pL-])"
    prose = f"regexp_replace({text}, {literal(_NOT_PROSE)}, ' . ', 'g')"
    folded = f"regexp_replace(lower(strip_accents({prose})), '[^a-z0-9.]+', ' ', 'g')"
    number = r"regexp_extract(regexp_replace(found, '2[AB]', '20'), '97\d|\d\d')"
    found = f"""list_concat(
        regexp_extract_all({folded}, {literal(listed)}), regexp_extract_all({prose}, {literal(ambiguous)}, 1),
        list_transform(regexp_extract_all({prose}, {literal(_NUMBER)}), lambda found: {number}))"""
    ranks = f"list_sort(list_distinct(list_transform({found}, lambda found: list_position({keys}, {_key('found')}))))"
    unlisted = " || ".join(
        f"regexp_extract_all({prose}, {literal(name)}, 1)" for name in (_AFTER_A_PREPOSITION, _BEFORE_A_NUMBER)
    )
    no_news = f"{keys} || {_keys(known.not_places)}"
    others = f"list_filter({unlisted}, lambda found: NOT list_contains({no_news}, {_key('found')}))"
    every = f"list_concat({others}, list_transform({ranks}, lambda rank: {names}[rank]))"
    # "à Saint-Pierre" is no second place beside Saint-Pierre-des-Corps, and a number may repeat a name.
    distinct = f"""list_transform([{every}], lambda places: list_filter(places, lambda name, nth:
        list_position(places, name) = nth AND (list_contains({names}, name)
        OR NOT list_bool_or(list_transform(places, lambda other: other <> name AND contains(other, name))))))[1]"""
    # Few texts get past the first test, which is quick.
    quick = "|".join([f"(?i:{_accented(plain)})", ambiguous, _NUMBER, _AFTER_A_PREPOSITION])
    return f"CASE WHEN regexp_matches(' ' || {text} || ' ', {literal(quick)}) THEN {distinct} ELSE []::VARCHAR[] END"
