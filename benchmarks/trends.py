"""How often "rising" is a false alarm and how often it sees a rise, on simulated counts; and how stable groups are.

    python benchmarks/trends.py [HOME]

A simulated label has 17 values, from 0.5 to 100 customers a week times a scale, and 8 weeks of history. Each week's
rate strays from the value's own by a given share. With HOME, the groups of `motif` are found as of each of its
weeks, and each group is looked for again a week later.
"""

import sys
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

import numpy as np

from freemind_dagster.desk.trends import groups, weeks
from freemind_dagster.desk.trends.rising import Count, judge
from freemind_dagster.domain.days import Window
from freemind_dagster.domain.declarations import named
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.queries import coverage, published_tables

RATES, TRIALS = np.geomspace(0.5, 100, 17), 1000


def rises(random, rate, stray, factor=1):
    rates = rate * np.append(np.ones(8), factor) * (random.gamma(stray**-2, stray**2, 9) if stray else 1)
    *before, now = (Count(int(count), 7) for count in random.poisson(rates))
    return judge(now, before, len(RATES)).rising


def simulate():
    random = np.random.default_rng(0)
    for stray in (0, 0.2, 0.4):
        for scale in (1, 100):
            alarms = np.mean([any(rises(random, rate * scale, stray) for rate in RATES) for _ in range(TRIALS)])
            print(f"stray {stray:.0%}, scale {scale}: a false alarm in {alarms:.1%} of weeks")
        for rate, factor in ((1, 10), (5, 3), (5, 4), (20, 2), (20, 3), (100, 2)):
            seen = np.mean([rises(random, rate, stray, factor) for _ in range(TRIALS)])
            print(f"  from {rate} to {rate * factor} customers: seen {seen:.0%}")


def stability(home):
    with published_tables.published(home) as db:
        label = named(weeks.labels(db), "motif")
        ends = sorted({weeks.monday(day) + timedelta(6) for day in coverage.of(db, 7).covered_days()})
        found = [groups.of(db, label, Window(last=end), 0.6) for end in ends]
        print("the same twice:", found[-1] == groups.of(db, label, Window(), 0.6))
    kept, named_alike, total = 0, 0, 0
    for earlier, later in pairwise(found):
        for group in earlier:
            ids = {one.id for one in group.tweets}
            kept += any(len(ids & {one.id for one in other.tweets}) >= 0.8 * len(ids) for other in later)
            named_alike += any(other.name == group.name for other in later)
            total += 1
    print(f"a week later, of {total} groups: {kept} keep four fifths of their tweets, {named_alike} their name")
    for group in found[-1]:
        print(f"  {group.customers} customers: {', '.join(group.words)}")


if __name__ == "__main__":
    simulate()
    if sys.argv[1:]:
        stability(Home(Path(sys.argv[1])))
