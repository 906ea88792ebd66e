"""What a person does to cases. Each function takes cases as they were shown, and the `seen` of that moment."""

import secrets
from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from freemind_dagster.domain.cases import LAPSED, STATUSES, Move
from freemind_dagster.domain.errors import InputError
from freemind_dagster.storage.journal import case_actions, events
from freemind_dagster.storage.journal.database import Journal
from freemind_dagster.storage.rows import Row

NOBODY = ""
NAME_CHARS, NOTE_CHARS = 80, 5000


class Outcome(NamedTuple):
    done: list[str]
    """The ids of the cases that were changed."""
    conflicts: list[Row]
    """For each that was not: what somebody else has done to it since it was shown."""


class _Change(NamedTuple):
    case_id: str
    tweet_ids: Sequence[str]
    fields: Row


def change(
    journal: Journal,
    cases: Sequence[Row],
    actor: str,
    seen: int,
    *,
    status: str | None = None,
    owner: str | None = None,
    note: str | None = None,
) -> Outcome:
    """What is None stays as it is. The owner `NOBODY` gives a case back."""
    if status is not None and status not in STATUSES:
        raise InputError(f"{status!r} is not a state that can be set. Choose from {', '.join(STATUSES)}.")
    fields = {
        "status": status,
        "owner": None if owner is None else _checked(" ".join(owner.split()), "An owner's name", NAME_CHARS),
        "note": _checked((note or "").strip(), "A note", NOTE_CHARS) or None,
    }
    if all(value is None for value in fields.values()):
        raise InputError("There is nothing to change: give a state, an owner or a note.")
    changes = [
        _Change(case["case_id"], case["tweet_ids"], fields | {"reply_kind": case["reply_kind"]}) for case in cases
    ]
    return _record(journal, "set", changes, actor, seen)


def split(journal: Journal, case: Row, tweet_ids: Collection[str], actor: str, seen: int) -> Outcome:
    """These tweets become a case of their own, which is the last of `done`. Both keep the owner and the notes."""
    if strangers := sorted(set(tweet_ids) - set(case["tweet_ids"])):
        raise InputError(f"The tweet {strangers[0]} is not in the case {case['case_id']}.")
    staying = [one for one in case["tweet_ids"] if one not in tweet_ids]
    if not tweet_ids or not staying:
        raise InputError("To split a case, choose some of its tweets, but not all.")
    parts = [_Change(case["case_id"], staying, {}), _Change(f"c{secrets.token_hex(6)}", sorted(set(tweet_ids)), {})]
    return _record(journal, "split", parts, actor, seen)


def merge(journal: Journal, case: Row, other: Row, actor: str, seen: int) -> Outcome:
    """`other` joins `case`, which keeps its id and any owner, and is as open as the more open of the two."""
    if case["case_id"] == other["case_id"]:
        raise InputError(f"These are the same case, {case['case_id']}.")
    states = [one["status"] for one in (case, other) if one["status"] != LAPSED] or [STATUSES[0]]
    fields = {
        "status": min(states, key=STATUSES.index),
        "owner": case["owner"] or other["owner"],
        "reply_kind": max(case, other, key=lambda one: one["last_tweet_at"])["reply_kind"],
    }
    whole = _Change(case["case_id"], [*case["tweet_ids"], *other["tweet_ids"]], fields)
    return _record(journal, "merge", [whole], actor, seen)


def _checked(text: str, what: str, most: int) -> str:
    if len(text) > most:
        raise InputError(f"{what} takes {most} characters at most, and this one has {len(text)}.")
    if any("\ud800" <= sign <= "\udfff" or sign == "\0" for sign in text):
        raise InputError(f"{what} must be text, and this one holds bytes that are not UTF-8.")
    return text


def _record(journal: Journal, move: Move, changes: Sequence[_Change], actor: str, seen: int) -> Outcome:
    with events.log(journal, exclusive=True) as log:
        # From the last one that was seen, whose time the new one must follow even if the clock was put back.
        latest = case_actions.after(log, seen - 1)
        now = max([datetime.now(UTC), *(row["acted_at"] + timedelta(microseconds=1) for row in latest)])
        unseen: dict[str, list[Row]] = {}
        for row in latest:
            if row["event_id"] > seen:
                unseen.setdefault(row["id"], []).append(row)
        done, conflicts = [], []
        for one in changes:
            since = [row for tweet in one.tweet_ids for row in unseen.get(tweet, ())]
            if theirs := [row for row in since if _clashes(row, move, one.fields, actor)]:
                conflicts.append(max(theirs, key=lambda row: row["event_id"]))
            else:
                done.append(one)
        if conflicts and move != "set":
            return Outcome([], conflicts[:1])
        signed = {"acted_at": now, "actor": actor, "move": move}
        case_actions.add(
            log, (one.fields | signed | {"id": id, "case_id": one.case_id} for one in done for id in one.tweet_ids)
        )
    return Outcome([one.case_id for one in done], conflicts)


def _clashes(theirs: Row, move: Move, mine: Row, actor: str) -> bool:
    """A note clashes with nothing, unless the case that it is about has been regrouped."""
    if theirs["move"] != "set":
        return True
    if theirs["actor"] == actor:
        return False
    differs = [name for name in ("status", "owner") if theirs[name] not in (None, mine.get(name))]
    return bool(differs) and (move != "set" or mine["status"] is not None or mine["owner"] is not None)
