"""What to keep out of the home: people, tweets, and all that is older than a day. Names and ids are kept as hashes."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Any, Self

from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.tweet import handle_key
from freemind_dagster.storage.journal.database import Journal

# The rows of `forgotten` that are no person's hash. The second says whether `forgotten_tweets` have all been erased.
_BEFORE, _TWEETS = "before:", "tweets"
_USER_ID = re.compile(r"\w*[1-9]\w*")
# Anybody may write the same few words.
_TELLING_CHARS = 20

SERVER_REASON = r"(?s) \(HTTP \d+: .*"
"""The end of a label's error, when it gives the server's reason for a refusal."""


def is_user_id(value: str | None) -> bool:
    """Exporters write `null`, `unknown`, 0 or -1 for an id that they lack."""
    return bool(value and _USER_ID.fullmatch(value))


@lru_cache(maxsize=100_000)
def _digest(kind: str, name: str) -> str:
    return hashlib.sha256(f"{kind}:{handle_key(name)}".encode(errors="replace")).hexdigest()


def _short_digest(kind: str, value: str) -> int:
    """There may be millions of these."""
    return int.from_bytes(hashlib.sha256(f"{kind}:{value}".encode(errors="replace")).digest()[:8], signed=True)


def _tweet_digests(ids: Iterable[str], texts: Iterable[str] = ()) -> set[int]:
    telling = {_short_digest("text", text) for text in texts if len(text) >= _TELLING_CHARS}
    return telling | {_short_digest("id", one) for one in ids}


@dataclass(frozen=True)
class People:
    digests: frozenset[str] = frozenset()

    @classmethod
    def named(cls, handles: Iterable[str] = (), user_ids: Iterable[str] = (), aliases: Iterable[str] = ()) -> Self:
        """An alias is a handle of one of `user_ids`. It stands for them only where no other user id goes with it."""
        kinds = {"handle": handles, "user": user_ids, "alias": aliases}
        return cls(frozenset(_digest(kind, name) for kind, names in kinds.items() for name in names))

    def include(self, handle: str | None, user_id: str | None = None) -> bool:
        known = is_user_id(user_id)
        return (
            self._has("handle", handle)
            or (known and self._has("user", user_id))
            or (not known and self._has("alias", handle))
        )

    def _has(self, kind: str, name: str | None) -> bool:
        return bool(self.digests and name and _digest(kind, name) in self.digests)


NOBODY = People()


@dataclass(frozen=True)
class Forgotten:
    people: People = NOBODY
    before: date | None = None
    tweets: frozenset[int] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.people.digests or self.before or self.tweets)

    def plus(
        self,
        people: People = NOBODY,
        *,
        tweet_ids: Iterable[str] = (),
        texts: Iterable[str] = (),
        before: date | None = None,
    ) -> Self:
        return replace(
            self,
            people=People(self.people.digests | people.digests),
            before=max(filter(None, (self.before, before)), default=None),
            tweets=self.tweets | _tweet_digests(tweet_ids, texts),
        )

    def has_tweet(self, tweet_id: str | None) -> bool:
        return bool(self.tweets and tweet_id and _short_digest("id", tweet_id) in self.tweets)

    def has_text(self, text: str) -> bool:
        return bool(self.tweets) and len(text) >= _TELLING_CHARS and _short_digest("text", text) in self.tweets


def load(journal: Journal) -> Forgotten:
    with journal.connect() as db:
        people = db.execute("SELECT digest FROM forgotten WHERE length(digest) = 64").fetchall()
        tweets = frozenset(digest for (digest,) in db.execute("SELECT digest FROM forgotten_tweets"))
    return Forgotten(People(frozenset(digest for (digest,) in people)), first_day_kept(journal), tweets)


def first_day_kept(journal: Journal) -> date | None:
    with journal.connect() as db:
        (latest,) = db.execute("SELECT max(digest) FROM forgotten WHERE digest LIKE ?", (_BEFORE + "%",)).fetchone()
    return date.fromisoformat(latest.removeprefix(_BEFORE)) if latest else None


def add(
    journal: Journal,
    people: People = NOBODY,
    *,
    tweet_ids: Collection[str] = (),
    before: date | None = None,
    erased: bool = False,
) -> None:
    """Record the request. Unless it is `erased` already, whoever next starts a run carries it out."""
    now = datetime.now(UTC).isoformat()
    erased_at = now if erased else None
    keys = [*people.digests, *([_TWEETS] if tweet_ids else []), *([f"{_BEFORE}{before}"] if before else [])]
    with journal.transaction() as db:
        db.executemany(_KEEP_OUT, zip(_tweet_digests(tweet_ids)))
        db.executemany(
            """INSERT INTO forgotten VALUES (?, ?, ?, ?)
               ON CONFLICT DO UPDATE SET forgotten_at = excluded.forgotten_at, erased_at = excluded.erased_at""",
            [(key, now, erased_at, now) for key in keys],
        )


_KEEP_OUT = "INSERT OR IGNORE INTO forgotten_tweets VALUES (?)"


def begin_erasure(journal: Journal, found: Forgotten) -> None:
    """Keep out each tweet that was found, whatever author or date a later copy gives it."""
    with journal.transaction() as db:
        db.executemany(_KEEP_OUT, zip(found.tweets))
        db.execute("UPDATE forgotten SET history_erased_at = NULL WHERE erased_at IS NULL")


def last_request(journal: Journal) -> str:
    """When something was last to be forgotten. Empty if never."""
    with journal.connect() as db:
        return str(db.execute("SELECT coalesce(max(forgotten_at), '') FROM forgotten").fetchone()[0])


def erasure_is_pending(journal: Journal) -> bool:
    with journal.connect() as db:
        return db.execute("SELECT 1 FROM forgotten WHERE erased_at IS NULL").fetchone() is not None


def history_is_pending(journal: Journal) -> bool:
    with journal.connect() as db:
        return db.execute("SELECT 1 FROM forgotten WHERE history_erased_at IS NULL").fetchone() is not None


def finish_history(journal: Journal) -> None:
    with journal.connect() as db:
        db.execute(
            "UPDATE forgotten SET history_erased_at = ? WHERE history_erased_at IS NULL",
            (datetime.now(UTC).isoformat(),),
        )


def count_entries(journal: Journal, tweet_ids: Collection[str]) -> int:
    with journal.connect() as db:
        counts = (db.execute(f"SELECT count(*) {_about(table)}", _ids(tweet_ids)) for table in _by_tweet(db))
        return sum(count.fetchone()[0] for count in counts)


# Only texts are compared: a number in an event is a count or a position, however much it looks like a short id.
_DELETE_NAMING_EVENTS = """
WITH erased AS MATERIALIZED (SELECT value FROM json_each(?))
DELETE FROM events WHERE subject IN erased OR id IN (
    SELECT e.id FROM events e, json_tree(e.data) t WHERE t.atom IN erased OR t.key IN erased)"""


def erase_entries(journal: Journal, tweet_ids: Collection[str], neighbours: Collection[str]) -> None:
    """The one exception to append-only.

    `neighbours` had these tweets as context, and any tweet may have had a reviewed one as an example. Their answers
    stay, without the server's own words, which can repeat the prompt.
    """
    with journal.transaction() as db:
        was_example = db.execute(f"SELECT 1 {_about('reviews')}", _ids(tweet_ids)).fetchone() is not None
        for table in _by_tweet(db):
            db.execute(f"DELETE {_about(table)}", _ids(tweet_ids))
        db.execute(_DELETE_NAMING_EVENTS, _ids(tweet_ids))
        db.create_function("unquoted", 1, lambda text: json.dumps(json.loads(text, object_hook=_without_reply)))
        for table, column in (("answers", "answer"), ("paid_labels", "row")):
            db.execute(
                f"""UPDATE {table} SET {column} = unquoted({column})
                    WHERE ({column} GLOB '*"error":"*' OR {column} GLOB '*"error": "*')
                      AND (? OR tweet_id IN (SELECT value FROM json_each(?)))""",
                (was_example, *_ids(neighbours)),
            )


def _without_reply(answer: dict[str, Any]) -> dict[str, Any]:
    answer.pop("raw", None)
    if answer.get("raw_answer"):
        answer["raw_answer"] = None
    if isinstance(answer.get("error"), str):
        answer["error"] = re.sub(SERVER_REASON, ".", answer["error"])
    return answer


def erase_warnings(journal: Journal, sha256: str) -> None:
    """The reader's warnings about a file can quote its cells."""
    with journal.connect() as db:
        db.execute("UPDATE imports SET report = json_set(report, '$.warnings', json('[]')) WHERE sha256 = ?", (sha256,))


def purge(journal: Journal) -> None:
    """Deleted rows linger in free pages and in the write-ahead log until both are rewritten."""
    with journal.connect() as db:
        db.execute("VACUUM")
        if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()["busy"]:
            raise FreeMindError(
                f"Another program keeps reading {journal.path}, so erased entries can't be wiped from it. "
                "Close it: `freemind run` then finishes the erasure."
            )


def finish_erasure(journal: Journal) -> None:
    with journal.connect() as db:
        db.execute("UPDATE forgotten SET erased_at = ? WHERE erased_at IS NULL", (datetime.now(UTC).isoformat(),))


def _by_tweet(db: sqlite3.Connection) -> list[str]:
    """Every table with rows about one tweet, so that a new kind of record can't be overlooked."""
    found = "SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.name = ?"
    return [name for (name,) in db.execute(found, ("tweet_id",))]


def _about(table: str) -> str:
    return f"FROM {table} WHERE tweet_id IN (SELECT value FROM json_each(?))"


def _ids(tweet_ids: Collection[str]) -> tuple[str]:
    return (json.dumps(list(tweet_ids)),)
