"""What may be an incident: bursts, local reports and notices, gathered in stretches of hours that can be read alone."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from freemind_dagster.desk import bursts, local_outages
from freemind_dagster.desk.bursts import Episode
from freemind_dagster.desk.local_outages import Cluster
from freemind_dagster.domain.brief import digest
from freemind_dagster.storage.queries.coverage import Coverage
from freemind_dagster.storage.queries.incidents import Hour, Notice, Reports

# In hours. A notice may come before an incident, or after it.
NOTICE_BEFORE, NOTICE_AFTER = 6, 12
TRACKER_BEFORE, TRACKER_AFTER = 1, 6
REPLIES_AFTER = 3
# Anybody can post a count of reports, so customers must bear it out.
_TRACKER_CHANCE = 0.01


@dataclass
class Stretch:
    """Hours are counted from 1970, and `last` is included. No incident lies in two stretches."""

    first: int
    last: int
    min_authors: int
    episodes: list[Episode] = field(default_factory=list)
    clusters: list[Cluster] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    usual: dict[int, float] = field(default_factory=dict)
    """Customers in each hour of an ordinary day."""

    @property
    def digest(self) -> str:
        """Of all that its incidents depend on, but for the tweets."""
        episodes = [(one.first, one.last, one.onset.number) for one in self.episodes]
        return digest([self.first, self.min_authors, episodes, self.clusters, self.notices, [*self.usual.values()]])


def stretches(
    hours: Sequence[Hour], coverage: Coverage, reports: Iterable[Reports], notices: Iterable[Notice], min_authors: int
) -> list[Stretch]:
    baseline = bursts.Baseline(hours, coverage)
    numbers, earlier = [hour.number for hour in hours], [0, *accumulate(hour.authors for hour in hours)]

    def is_borne_out(tracker: Notice) -> bool:
        around = range(tracker.hour - TRACKER_BEFORE, tracker.hour + TRACKER_AFTER + 1)
        authors = earlier[bisect_left(numbers, around.stop)] - earlier[bisect_left(numbers, around.start)]
        return authors >= min_authors and bursts.chance(authors, sum(map(baseline.at, around))) < _TRACKER_CHANCE

    leads: list[tuple[int, int, Episode | Cluster | Notice]] = [
        *((one.first - 1, one.last, one) for one in bursts.detect(hours, coverage, min_authors, baseline)),
        *((one.first, one.last + REPLIES_AFTER, one) for one in local_outages.detect(reports, hours, min_authors)),
        *(
            (one.hour - NOTICE_AFTER, one.hour + NOTICE_AFTER, one)
            for one in notices
            if one.sign != "tracker" or is_borne_out(one)
        ),
    ]
    found: list[Stretch] = []
    for first, last, lead in sorted(leads, key=lambda lead: lead[0]):
        if not found or first > found[-1].last + 1:
            found.append(Stretch(first, last, min_authors))
        stretch = found[-1]
        stretch.last = max(stretch.last, last)
        match lead:
            case Episode():
                stretch.episodes.append(lead)
            case Cluster():
                stretch.clusters.append(lead)
            case Notice():
                stretch.notices.append(lead)
    found = [one for one in found if one.episodes or one.clusters or any(n.sign != "update" for n in one.notices)]
    for stretch in found:
        # Rounded, so that a slight change of the baseline has no incident described again.
        stretch.usual = {at: round(baseline.at(at), 1) for at in range(stretch.first, stretch.last + 1)}
    return found
