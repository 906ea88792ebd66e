"""Why a tweet has its place in the triage."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from freemind_dagster.desk.wording import REPLY_KINDS
from freemind_dagster.domain import french
from freemind_dagster.domain.flags import FLAG_NAMES, FLAGS
from freemind_dagster.storage.queries.customers import REPEAT_DAYS
from freemind_dagster.storage.rows import Row


@dataclass(frozen=True)
class Wording:
    flags: dict[str, str]
    flag: str
    gravity: str
    unknown_gravity: str
    reply: dict[str | None, str]
    """By `reply_kind`."""
    contact: str
    duration: Callable[[float], str]


ENGLISH = Wording(
    {flag: flag for flag in FLAGS},
    "{} ({})",
    "gravity {}",
    "gravity unknown",
    {None: "no reply in this export after {}", "redirect": "only redirected, after {}", "help": "answered after {}"},
    f"contact {{}} in {REPEAT_DAYS} days",
    partial(french.duration, words=("days", "weeks", "months")),
)
FRENCH = Wording(
    FLAG_NAMES,
    "{} : « {} »",
    "gravité {}",
    "gravité inconnue",
    {kind: name + " après {}" for kind, name in REPLY_KINDS.items()},
    f"{{}}e message en {REPEAT_DAYS} jours",
    french.duration,
)


def reasons(tweet: Row, wording: Wording) -> dict[str, str]:
    """By subject: each flag, `gravity`, `reply` and `contact`. `tweet` is a row of `customers.by_urgency`."""
    words, gravity = json.loads(tweet["flag_words"]), tweet["score_gravite"]
    found = {flag: wording.flag.format(wording.flags[flag], ", ".join(words[flag])) for flag in tweet["flags"]}
    found["gravity"] = wording.unknown_gravity if gravity is None else wording.gravity.format(gravity)
    found["reply"] = wording.reply[tweet["reply_kind"]].format(wording.duration(tweet["waited_minutes"]))
    if tweet["earlier_tweets"]:
        found["contact"] = wording.contact.format(tweet["earlier_tweets"] + 1)
    return found
