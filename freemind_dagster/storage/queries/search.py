"""What somebody types or pastes in a search box, as a condition on `tweets_enriched`."""

import re
import unicodedata

from freemind_dagster.domain.tweet import handle_key
from freemind_dagster.storage.warehouse.reading.texts import READABLE
from freemind_dagster.storage.warehouse.steps.labels import HANDLE_KEY

_QUOTES = '"«»“”'
_TERM = re.compile(rf'"([^"]+)"|«([^»]+)»|“([^”]+)”|([^\s{_QUOTES}]+)')
_SCHEME = re.compile(r"^https?://(?=.)", re.IGNORECASE)
_STATUS = re.compile(r"\S+/status(?:es)?/([0-9]+)\S*")
_PROFILE = re.compile(r"(?:www\.|mobile\.)?(?:x|twitter)\.com/(\w+)/?(?:\?\S*)?", re.IGNORECASE)
_HANDLE = re.compile(r"@?\w+")

_SPACE = r"(?:[\s\x{a0}\x{202f}]|\\n)"
_VOWELS = {"a": "aàâäá", "e": "eéèêë", "i": "iîïí", "o": "oôöó", "u": "uùûüú", "y": "yÿ"}
# An accent may also follow its letter, as a character of its own.
_LETTERS = {plain: rf"[{group}][\x{{300}}-\x{{327}}]?" for plain, group in {**_VOWELS, "c": "cç"}.items()}
_PLAIN = {letter: group[0] for group in (*_VOWELS.values(), "cç", "'’ʼ", _QUOTES) for letter in group}
_PLAIN |= {"œ": "oe", "æ": "ae", "…": "..."}
# How an export may write what somebody types.
_WRITTEN = {
    "oe": f"(?:œ|{_LETTERS['o']}{_LETTERS['e']})",
    "ae": f"(?:æ|{_LETTERS['a']}{_LETTERS['e']})",
    "...": r"(?:…|\.\.\.)",
    **_LETTERS,
    "'": "['’ʼ]",
    '"': f"{_SPACE}*(?:[{_QUOTES}]|&quot;){_SPACE}*",
    "&": "&(?:amp;)?",
    "<": "(?:<|&lt;)",
    ">": "(?:>|&gt;)",
    " ": f"{_SPACE}+",
}
_PIECE = re.compile("|".join([*map(re.escape, _WRITTEN), "."]))


def condition(search: str) -> tuple[str, dict[str, str]]:
    """Every term must be in the text, or else name the tweet or its author. Returns the parameters too."""
    conditions, values = [], {}
    for number, (term, is_word) in enumerate(_terms(search)):
        ways = [f"regexp_matches({READABLE}, $term{number})"]
        if is_word and (tweet_id := _tweet_id(term)):
            ways.append(f"id = $id{number}")
            values[f"id{number}"] = tweet_id
            term = term if term == tweet_id else f"/status/{tweet_id}"
        elif is_word and (handle := _handle(term)):
            whole = not handle.startswith("@")
            ways.append(f"{HANDLE_KEY} {'=' if whole else '^@'} $handle{number}")
            values[f"handle{number}"], term = handle_key(handle), handle
        values[f"term{number}"] = _pattern(term)
        conditions.append(f"({' OR '.join(ways)})")
    return " AND ".join(conditions) or "true", values


def names_a_tweet(search: str) -> bool:
    """By its link, or by a number too long to be a price or a year."""
    return any(is_word and (_STATUS.fullmatch(term) or len(_tweet_id(term)) > 10) for term, is_word in _terms(search))


def _terms(search: str) -> list[tuple[str, bool]]:
    """Each word or quoted phrase, and whether it is a word."""
    found = [("".join(parts).strip(), bool(parts[-1])) for parts in _TERM.findall(search)]
    terms = [(_SCHEME.sub("", term), is_word) for term, is_word in found if term]
    return terms or [(mark, False) for mark in search.split()]


def _tweet_id(word: str) -> str:
    link = _STATUS.fullmatch(word)
    return link[1] if link else word if word.isdigit() else ""


def _handle(word: str) -> str:
    link = _PROFILE.fullmatch(word)
    return f"@{link[1]}" if link else word if _HANDLE.fullmatch(word) else ""


def _pattern(term: str) -> str:
    """Ignores case and accents without decoding each tweet, which would be several times slower."""
    typed = unicodedata.normalize("NFC", " ".join(term.split()))
    plain = "".join(_PLAIN.get(letter.lower(), letter) for letter in typed)
    pieces = _PIECE.findall(re.sub(' ?" ?', '"', plain))
    pattern = "".join(_WRITTEN.get(piece) or f"\\x{{{ord(piece):x}}}" for piece in pieces)
    # The n of an escaped line break starts no word.
    return "(?i)" + (r"(?:^|[^\\])" if typed[:1] in ("n", "N") else "") + pattern
