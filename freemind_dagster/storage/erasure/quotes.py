"""Forgotten tweets and people inside another tweet's row: collectors nest whole copies of what it quotes."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from freemind_dagster.domain.tweet import DAY_ZONE, EMBEDDED, REPAIRED, handle_key
from freemind_dagster.ingest.dates import id_time
from freemind_dagster.storage.journal.forgotten import Forgotten
from freemind_dagster.storage.rows import Row

COLUMNS = ("media", "media_tags", "metadata", "extra")
"""Those that hold JSON."""

# Collectors' keys, in lower case and without underscores.
_OWN_ID = ("idstr", "restid", "tweetid", "id")
_USER_ID = ("useridstr", "userid", "authorid")
_HANDLE = ("screenname", "username", "userscreenname", "handle", "author", "user")
_TEXT = ("fulltext", "text", "content", "rawcontent")
# What is under one of these keys is a part of the object that holds it, such as its author, and not another tweet.
_PARTS = frozenset({"user", "author", "core", "userresults", "result", "legacy", "tweet"})

_WORD = re.compile(r"\w+")
_GONE = object()


def names(forgotten: Forgotten, text: str) -> bool:
    """Whether any word of it is a forgotten handle, user id or tweet id."""
    people = forgotten.people
    words = set(_WORD.findall(text))
    return any(people.include(word) or people.include(None, word) or forgotten.has_tweet(word) for word in words)


def is_too_old(forgotten: Forgotten, tweet_id: str | None) -> bool:
    """By the time that the id holds, if it holds one."""
    moment = id_time(tweet_id)
    return bool(forgotten.before and moment and moment.astimezone(DAY_ZONE).date() < forgotten.before)


@dataclass
class Scrubber:
    """For one row."""

    forgotten: Forgotten
    row: Row
    removed_ids: set[str] = field(default_factory=set)

    def changes(self) -> Row:
        """The new value of each column that has one. Whatever is not forgotten stays in it."""
        cells = {name: cell for name in COLUMNS if (cell := self.row[name]) and cell != "[]"}
        scrubbed = {name: self._cell(cell) for name, cell in cells.items()}
        changed = {name: cell for name, cell in scrubbed.items() if cell != cells[name]}
        # The reader gives no `extra` to a row that has nothing to put in it.
        return {
            name: None if cell is _GONE or (name, cell) == ("extra", "{}") else cell for name, cell in changed.items()
        }

    def _cell(self, text: str) -> Any:
        try:
            before = json.loads(text)
            after = self._children(before) if isinstance(before, dict) else self._value(before)
        except (ValueError, RecursionError):  # a spreadsheet cuts a long cell, and its parts can't be told apart
            return _GONE if self._quotes_one() or self._is_their_text(text) or names(self.forgotten, text) else text
        if after == before:
            return text
        if after is _GONE:
            return _GONE
        return json.dumps(after, ensure_ascii=False).encode(errors="backslashreplace").decode()

    def _value(self, value: Any) -> Any:
        if isinstance(value, list):
            return [kept for item in value if (kept := self._value(item)) is not _GONE]
        if isinstance(value, dict):
            return _GONE if self._is_theirs(value) else self._children(value)
        if isinstance(value, str) and value.startswith(("{", "[")) and value != self.row["full_text"]:
            return self._cell(value)  # `extra` holds a nested object as text
        return _GONE if isinstance(value, str) and self._is_their_text(value) else value

    def _children(self, node: dict[str, Any]) -> dict[str, Any]:
        gone = self._embedded_keys(node) | {key for key, value in node.items() if self._is_the_quote(key, value)}
        kept = {key: value if key == REPAIRED else self._value(value) for key, value in node.items() if key not in gone}
        return {key: value for key, value in kept.items() if value is not _GONE}

    def _embedded_keys(self, node: dict[str, Any]) -> set[str]:
        """Those under which the reader put a forgotten tweet that this one links to."""
        gone: set[str] = set()
        for link, (text, author) in EMBEDDED.items():
            tweet_id = self.row[link]
            if (text in node or author in node) and (
                self.forgotten.people.include(self._unless_own(node.get(author)))
                or self.forgotten.has_tweet(tweet_id)
                or is_too_old(self.forgotten, tweet_id)
            ):
                gone |= {text, author}
                self.removed_ids |= {tweet_id} - {None}
        return gone

    def _unless_own(self, handle: str | None) -> str | None:
        """The row stays, so whoever bears its handle in it is not forgotten."""
        return None if handle and handle_key(handle) == handle_key(self.row["screen_name"] or "") else handle

    def _is_the_quote(self, key: str, value: Any) -> bool:
        is_content = isinstance(value, dict) or (isinstance(value, str) and " " in value)
        return is_content and "quot" in key.lower() and self._quotes_one()

    def _quotes_one(self) -> bool:
        return self.forgotten.has_tweet(self.row["quoted_status"])

    def _is_their_text(self, text: str) -> bool:
        return text != self.row["full_text"] and self.forgotten.has_text(text)

    def _is_theirs(self, node: dict[str, Any]) -> bool:
        fields = {key.replace("_", "").lower(): value for key, value in node.items()}
        own_id, user_id, handle, text = (_first(fields, keys) for keys in (_OWN_ID, _USER_ID, _HANDLE, _TEXT))
        theirs = own_id != self.row["id"] and (
            self.forgotten.people.include(self._unless_own(handle), user_id or (None if text else own_id))
            or self.forgotten.has_tweet(own_id)
            or (text is not None and is_too_old(self.forgotten, own_id))
            or any(self._is_theirs(part) for key in _PARTS & fields.keys() if isinstance(part := fields[key], dict))
        )
        if theirs and own_id:
            self.removed_ids.add(own_id)
        return theirs


def _first(fields: dict[str, Any], keys: tuple[str, ...]) -> str | None:
    return next((str(fields[key]) for key in keys if isinstance(fields.get(key), str | int)), None)
