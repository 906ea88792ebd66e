"""The rows of `incidents`: each group of tweets, with its figures and what it says."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import UTC, date, datetime
from itertools import accumulate, chain
from typing import NamedTuple

from freemind_dagster.desk import incident_groups as groups
from freemind_dagster.desk import incident_leads, terms, wording
from freemind_dagster.desk.incident_groups import Group
from freemind_dagster.desk.incident_kinds import kind
from freemind_dagster.desk.incident_leads import Stretch
from freemind_dagster.domain import places
from freemind_dagster.domain.brief import Period
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.storage.queries import coverage, incidents
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.connection import Db

_EXAMPLES = 3
_SAMPLE = 120  # the most texts read of an incident, evenly spread
_AT_A_TIME = 50  # stretches
_WORTH_SPREADING = 150
_ABSENT: Row = {"full_text": None, "text": "", "author_kind": None}


class _Draft(NamedTuple):
    row: Row
    during: list[Row]
    before: list[str]
    context: str
    """What its parent or its notice says, when that speaks for all of it."""


class Found(NamedTuple):
    kept: list[str]
    """The `leads_hash` of the stored incidents that still hold."""
    new: list[Row]


def find(
    db: Db,
    gap_days: int,
    min_authors: int,
    changed: Collection[date],
    spread: Callable[[Callable[[list[_Draft]], list[Row]], Iterable[list[_Draft]]], Iterable[list[Row]]] = map,
) -> Found:
    """All are looked for, but a stretch far from the days that have `changed` is not read again.

    `spread` does the work of `map` when there are many to describe.
    """
    hours = incidents.hours(db)
    # A gap that rests on odds would move the baseline, and with it the ids that were already given out.
    covered = coverage.of(db, gap_days, certain=True)
    stretches = incident_leads.stretches(hours, covered, incidents.reports(db), incidents.notices(db), min_authors)
    stored, kept, stale = incidents.leads_unless_parent_on(db, sorted(changed)), [], []
    for stretch, days in zip(stretches, _days_read(stretches, hours), strict=True):
        if (digest := stretch.digest) in stored and set(days).isdisjoint(changed):
            kept.append(digest)
        else:
            stale.append((stretch, days))
    batches = (_drafts(db, stale[start : start + _AT_A_TIME]) for start in range(0, len(stale), _AT_A_TIME))
    described = (spread if len(stale) >= _WORTH_SPREADING else map)(_describe_all, batches)
    return Found(kept, list(chain.from_iterable(described)))


def _days_read(stretches: Sequence[Stretch], hours: Sequence[incidents.Hour]) -> Iterator[list[date]]:
    """For each: its days, and those of the tweets that it is compared with."""
    earlier = [0, *accumulate(hour.tweets for hour in hours)]
    for stretch in stretches:
        start = bisect_left(hours, stretch.first, key=lambda hour: hour.number)
        compared = hours[max(bisect_right(earlier, earlier[start] - incidents.TEXTS_READ) - 1, 0) : start][:1]
        first = min([_paris(stretch.first).date(), *(hour.day for hour in compared)])
        yield Period(first=first, last=_paris(stretch.last).date()).days


def _paris(hour: float) -> datetime:
    return datetime.fromtimestamp(hour * 3600, DAY_ZONE)


def _drafts(db: Db, some: Sequence[tuple[Stretch, list[date]]]) -> list[_Draft]:
    days = sorted({day for _, read in some for day in read})
    posts = incidents.posts(db, [(stretch.first, stretch.last) for stretch, _ in some], days)
    found = [pair for (stretch, _), own in zip(some, posts, strict=True) for pair in _figures_of_all(stretch, own)]
    if not found:
        return []
    read = [[post.id for post in group.posts[:: len(group.posts) // _SAMPLE + 1]] for group, _ in found]
    quoted = [row[name] for _, row in found for name in ("parent_id", "notice_id") if row[name]]
    texts = incidents.texts(db, list(chain.from_iterable(read)), days) | incidents.texts(db, quoted)
    earlier, drafts = incidents.texts_before(db, [group.start for group, _ in found], days), []
    for (_, row), ids, before in zip(found, read, earlier, strict=True):
        parent, notice = (texts.get(row[name], _ABSENT) for name in ("parent_id", "notice_id"))
        row |= {"parent_text": parent["full_text"], "notice_text": notice["full_text"]}
        row["kind"] = kind(row | {"parent_kind": parent["author_kind"]})
        context = notice if row["found_by"] == "notice" else parent if row["kind"] == "viral" else _ABSENT
        drafts.append(_Draft(row, [texts[id] for id in ids], before, context["text"]))
    return drafts


def _figures_of_all(stretch: Stretch, posts: list[incidents.Post]) -> Iterator[tuple[Group, Row]]:
    taken: Counter[str] = Counter()
    digest = stretch.digest
    # A burst has the plain id, whatever else began in its hour.
    for group in sorted(groups.of(stretch, posts), key=lambda group: group.burst_hour is None):
        name = f"{_paris(group.burst_hour or group.start // 3600):%Y-%m-%dT%H}"
        taken[name] += 1
        name += f"-{taken[name]}" if taken[name] > 1 else ""
        yield group, {"incident_id": name, "leads_hash": digest, **_figures(group, stretch)}


def _figures(group: Group, stretch: Stretch) -> Row:
    posts, hours = group.posts, groups.per_hour(group.posts)
    peak = max(hours, key=hours.__getitem__, default=group.last)
    authors, (parent, reacting) = groups.authors(posts), groups.main_parent(posts)
    official = [notice for notice in group.notices if notice.sign != "tracker"]
    notice = min(official, key=lambda one: (one.id != parent, one.sign, abs(one.at - group.start)), default=None)
    named = _places(group)
    return {
        "day": datetime.fromtimestamp(group.start, DAY_ZONE).date(),
        "started_at": datetime.fromtimestamp(group.start, UTC),
        "ended_at": _paris(group.last + 1).astimezone(UTC),
        "found_by": group.found_by,
        "authors": authors,
        "tweets": len(posts),
        "tweet_ids": [post.id for post in posts],
        "peak_at": _paris(peak).astimezone(UTC),
        "peak_authors": hours.get(peak, 0),
        "expected_authors": stretch.usual[peak],
        "panne_share": float(groups.outage_share(posts)),
        "places": list(named),
        "place_authors": list(named.values()),
        "parent_id": parent,
        "parent_share": reacting / authors if parent else None,
        "notice_id": notice and notice.id,
    }


def _places(group: Group) -> dict[str, int]:
    """By number of customers, then as they came. A department also counts those who name one of its towns."""
    naming: defaultdict[str, set[str]] = defaultdict(set)
    if group.found_by == "notice":
        naming.update({name: set() for name in group.notices[0].places})
    for post in group.posts:
        for name in post.places:
            naming[name].add(post.author)
    counts = {}
    for name in naming:
        area = places.place(name)
        parts = [name] if area.is_town else [n for n in naming if n == name or _lies_in(n, area)]
        counts[name] = len(set().union(*(naming[part] for part in parts)))
    return dict(sorted(counts.items(), key=lambda pair: -pair[1]))


def _lies_in(name: str, area: places.Place) -> bool:
    return places.place(name).is_town and places.place(name).departments == area.departments


def _describe_all(drafts: list[_Draft]) -> list[Row]:
    return [_describe(draft) for draft in drafts]


def _describe(draft: _Draft) -> Row:
    by_author: dict[str, list[Row]] = {}
    for tweet in draft.during:
        by_author.setdefault(tweet["author"], []).append(tweet)
    said = ["\n".join(tweet["text"] for tweet in tweets) for tweets in by_author.values()]
    row = draft.row | {
        "terms": terms.telling(said, draft.before),
        "topics": terms.topics(said, draft.context),
        "examples": _examples([tweets[0] for tweets in by_author.values()]),
    }
    return row | {"title": wording.title(row)}


def _examples(tweets: list[Row]) -> list[Row]:
    """Of the commonest type, those that share the most words with the others, for their length."""
    commonest = [kind for kind, _ in Counter(tweet["type_probleme"] for tweet in tweets).most_common(1)]
    words = {tweet["id"]: terms.words(tweet["text"]) for tweet in tweets}
    shared = Counter(word for used in words.values() for word in used)

    def rank(tweet: Row) -> tuple[bool, float]:
        used = words[tweet["id"]]
        return tweet["type_probleme"] not in commonest, -sum(shared[word] - 1 for word in used) / (len(used) + 5)

    return [{"id": tweet["id"], "full_text": tweet["full_text"]} for tweet in sorted(tweets, key=rank)[:_EXAMPLES]]
