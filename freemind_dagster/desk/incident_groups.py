"""Sharing a stretch's tweets out among its incidents, one for each cause."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Literal

import numpy as np

from freemind_dagster.desk import bursts
from freemind_dagster.desk import incident_leads as leads
from freemind_dagster.desk.incident_kinds import OUTAGE_SHARE, OUTAGE_SHARE_IN_A_THREAD
from freemind_dagster.desk.local_outages import Cluster
from freemind_dagster.domain.places import departments, gazetteer
from freemind_dagster.storage.queries.incidents import Notice, Post

_QUARTER, _HOUR = 900, 3600
_LEAST_USUAL = 0.05


@dataclass(eq=False)
class Group:
    found_by: Literal["burst", "place", "notice", "tracker"]
    posts: list[Post]
    """Oldest first."""
    notices: list[Notice] = field(default_factory=list)
    burst_hour: int | None = None
    """The first hour that is a burst, for the group that has most of that hour. It gives the id."""

    @property
    def times(self) -> list[float]:
        opened = self.notices[:1] if self.found_by == "notice" else []
        return [*(post.at for post in self.posts[:1] + self.posts[-1:]), *(notice.at for notice in opened)]

    @property
    def start(self) -> int:
        """Its first quarter of an hour, in seconds since 1970."""
        return int(min(self.times) // _QUARTER * _QUARTER)

    @property
    def last(self) -> int:
        return int(max(self.times) // _HOUR)

    @cached_property
    def gist(self) -> tuple[str | None, frozenset[str], float]:
        """Its posts' main parent, places and share of outages. For the notices, which come once the posts are final."""
        places = frozenset(place for post in self.posts for place in post.places)
        return main_parent(self.posts)[0], places, outage_share(self.posts)


def authors(posts: Iterable[Post]) -> int:
    return len({post.author for post in posts})


def per_hour(posts: Iterable[Post]) -> dict[int, int]:
    """Distinct customers."""
    return dict(sorted(Counter(hour for hour, _ in {(post.hour, post.author) for post in posts}).items()))


def outage_share(posts: Sequence[Post]) -> float:
    return sum(post.is_outage for post in posts) / len(posts) if posts else 0


def main_parent(posts: Iterable[Post]) -> tuple[str | None, int]:
    """The tweet that the most customers react to, if two or more do, and how many."""
    reacting = Counter(parent for parent, _ in {(post.parent, post.author) for post in posts if post.parent})
    parent = min(reacting, key=lambda id: (-reacting[id], id), default="")
    return (parent, reacting[parent]) if reacting[parent] > 1 else (None, 0)


def of(stretch: leads.Stretch, posts: list[Post]) -> list[Group]:
    """`posts` are all of the stretch's, oldest first. Each goes to one group at most."""
    sharing = _Sharing(stretch, posts)
    for cluster in stretch.clusters:
        sharing.add_local(cluster)
    for episode, following in zip(stretch.episodes, [*stretch.episodes[1:], None], strict=False):
        sharing.add_episode(episode, following.first - 1 if following else stretch.last + 1)
    # The operator's own word comes before a tracker's, and what opens an incident before what only confirms one.
    for notice in sorted(stretch.notices, key=lambda notice: (notice.sign, notice.at)):
        sharing.add_notice(notice)
    return sorted(sharing.groups, key=attrgetter("start"))


class _Sharing:
    def __init__(self, stretch: leads.Stretch, posts: list[Post]) -> None:
        self.stretch, self.posts, self.fewest = stretch, posts, stretch.min_authors
        self.groups: list[Group] = []

    def add_local(self, cluster: Cluster) -> None:
        area = frozenset(cluster.departments)
        posts = _with_replies(
            [
                post
                for post in self._free(cluster.first, cluster.last + leads.REPLIES_AFTER)
                if _may_be_in(post.places, area)
            ],
            lambda post: _is_in(post.places, area),
        )
        if authors(posts) >= self.fewest and outage_share(posts) >= OUTAGE_SHARE:
            self.groups.append(Group("place", posts))

    def add_episode(self, episode: bursts.Episode, until: int) -> None:
        """`until` is the first hour that the next episode may have."""
        hours, onset = range(episode.first, episode.last + 1), episode.onset.number
        local = [one for one in self.groups if one.found_by == "place" and any(p.hour in hours for p in one.posts)]
        rest, parts = self._free(episode.first - 1, episode.last), []
        thread = self._thread(rest)
        others = _without(rest, thread)
        if thread and (local or self._hours([post for post in others if post.is_outage], hours)[0]):
            rest, parts = others, [Group("burst", thread)]
        crowded, busy = self._hours(rest, hours)
        if crowded:
            same = [one for one in local if outage_share(rest) >= OUTAGE_SHARE and _is_mostly_in(one, busy)]
        else:  # the local outages are the burst
            first = self._hours([*rest, *(p for one in local for p in one.posts)], hours)[0][:1] if parts else [onset]
            same = [one for one in local if any(post.hour in first for post in one.posts)]
        named = [post for one in same for post in one.posts if post.hour < until]
        whole = not parts and len(same) == len(local)
        if not crowded and not whole:
            rest = [post for post in rest if post.is_outage]
        own = sorted([*rest, *named])
        hot, busy = ([onset], []) if whole else self._hours(own, hours)
        if hot:
            span = hours if whole else _around(hot, busy)
            start = self._onset([post for post in own if span[0] - 1 <= post.hour <= span[-1]], hot[0])
            kept = [post for post in rest if post.at >= start and post.hour <= span[-1]]
            posts = sorted([*kept, *(post for post in named if post.at >= start or not crowded)])
            parts.append(Group("burst" if crowded or whole else "place", posts))
            for one in same:
                one.posts = _without(one.posts, named)
        self.groups = [one for one in self.groups if one not in same or authors(one.posts) >= self.fewest]
        self.groups += [one for one in parts if one.posts]
        heirs = [one for one in self.groups if one in (*parts, *local) and one.burst_hour is None]
        if heirs:
            max(heirs, key=lambda one: per_hour(one.posts).get(onset, 0)).burst_hour = onset

    def add_notice(self, notice: Notice) -> None:
        area = departments(notice.places)
        if confirmed := [one for one in self.groups if _confirms(notice, area, one)]:
            for one in confirmed:
                one.notices.append(notice)
        elif notice.sign == "notice":
            around = self._free(notice.hour - leads.NOTICE_BEFORE, notice.hour + leads.NOTICE_AFTER)
            posts = _with_replies(
                [post for post in around if _may_be_in(post.places, area)],
                lambda post: post.parent == notice.id or (post.is_outage and _is_in(post.places, area)),
            )
            self.groups.append(Group("notice", posts, [notice]))
        elif notice.sign == "tracker":
            trackers = {one.id for one in self.stretch.notices if one.sign == "tracker"}
            around = self._free(notice.hour - leads.TRACKER_BEFORE, notice.hour + leads.TRACKER_AFTER)
            posts = [
                post for post in around if _may_be_in(post.places, area) and (post.is_outage or post.id in trackers)
            ]
            if authors(post for post in posts if post.id not in trackers) >= self.fewest:
                self.groups.append(Group("tracker", posts, [notice]))

    def _free(self, first: int, last: int) -> list[Post]:
        """The posts of these hours that no group has."""
        start, end = (bisect_left(self.posts, hour, key=attrgetter("hour")) for hour in (first, last + 1))
        near = (one for one in self.groups if one.last >= first and one.start < (last + 1) * _HOUR)
        return _without(self.posts[start:end], (post for one in near for post in one.posts))

    def _thread(self, posts: list[Post]) -> list[Post]:
        """A tweet and the reactions to it, if they are many and are not about an outage."""
        parent, reacting = main_parent(posts)
        if reacting < self.fewest:
            return []
        thread = _with_replies(posts, lambda post: parent in (post.id, post.parent))
        return thread if outage_share(thread) < OUTAGE_SHARE_IN_A_THREAD else []

    def _hours(self, posts: Iterable[Post], among: range) -> tuple[list[int], list[int]]:
        """Those that these posts alone make a burst, and those that they make busy."""
        counts = {hour: count for hour, count in per_hour(posts).items() if hour in among}
        usual = np.array([self._usual(hour) for hour in counts])
        burst, busy = bursts.levels(np.array([*counts.values()]), usual, self.fewest)
        hours = np.array([*counts], dtype=int)
        return hours[burst].tolist(), hours[busy].tolist()

    def _usual(self, hour: int) -> float:
        return max(self.stretch.usual[hour], _LEAST_USUAL)

    def _onset(self, posts: list[Post], latest: int) -> int:
        """The quarter of an hour from which a higher rate best explains the posts up to the end of the peak."""
        hours = per_hour(posts)
        peak = max((hour for hour in hours if hour >= latest), key=hours.__getitem__, default=latest)
        voices = {(int(post.at // _QUARTER), post.author) for post in posts if post.hour <= peak}
        quarters = defaultdict(int, Counter(quarter for quarter, _ in voices))
        seen, expected, evidence = 0, 0.0, {}
        for quarter in range(max(quarters, default=0), min(quarters, default=1) - 1, -1):
            seen, expected = seen + quarters[quarter], expected + self._usual(quarter // 4) / 4
            if quarters[quarter] and quarter // 4 <= latest:
                evidence[quarter] = seen * math.log(seen / expected) - seen + expected  # a Poisson likelihood ratio
        return max(evidence, key=evidence.__getitem__, default=latest * 4) * _QUARTER


def _without(posts: Iterable[Post], others: Iterable[Post]) -> list[Post]:
    ids = {post.id for post in others}
    return [post for post in posts if post.id not in ids]


def _with_replies(posts: Iterable[Post], is_seed: Callable[[Post], bool]) -> list[Post]:
    """A reply that says "same here" names no place, and is known by what it answers."""
    found: dict[str | None, Post] = {}
    for post in posts:
        if post.parent in found or is_seed(post):
            found[post.id] = post
    return list(found.values())


def _is_in(places: Iterable[str], area: Collection[str]) -> bool:
    return not departments(places).isdisjoint(area)


def _may_be_in(places: Collection[str], area: Collection[str]) -> bool:
    """A name that isn't listed could be anywhere."""
    return not places or not area or _is_in(places, area) or gazetteer().places.keys().isdisjoint(places)


def _around(hot: Sequence[int], busy: Collection[int]) -> range:
    """The hours of a burst, with the busy ones that touch it."""
    first, last = hot[0], hot[-1]
    while first - 1 in busy:
        first -= 1
    while last + 1 in busy:
        last += 1
    return range(first, last + 1)


def _is_mostly_in(group: Group, hours: Collection[int]) -> bool:
    """Give or take an hour."""
    near = {hour + shift for hour in hours for shift in (-1, 0, 1)}
    return sum(post.hour in near for post in group.posts) >= len(group.posts) / 2


def _confirms(notice: Notice, area: frozenset[str], group: Group) -> bool:
    if not group.start // _HOUR - leads.NOTICE_BEFORE <= notice.hour <= group.last + leads.NOTICE_AFTER:
        return False
    parent, places, share = group.gist
    if parent == notice.id:
        return True
    named = places.union(*(one.places for one in group.notices))
    return (group.found_by != "burst" or share >= OUTAGE_SHARE) and _may_be_in(named, area)
