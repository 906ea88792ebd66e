"""Recall and false alarms of the detection of incidents. Run: python -m benchmarks.incident_detection

Traffic is simulated with a daily rhythm, quieter weekends, a level that drifts and varies by day, and a three-week gap.
Each burst adds customers over one to three hours, at any time of day, and starts anywhere within its first hour.
For local outages, one customer in 15 reports an outage and names a department, the nth of which is n times rarer than
the first. Each outage adds such customers to one department, over 6 to 12 hours.
"""

from collections import Counter
from datetime import date, timedelta

import numpy as np

from freemind_dagster.desk import bursts, local_outages
from freemind_dagster.desk.incident_leads import REPLIES_AFTER
from freemind_dagster.domain.places import gazetteer
from freemind_dagster.settings import Settings
from freemind_dagster.storage.queries.coverage import Coverage, Gap
from freemind_dagster.storage.queries.incidents import Hour, Reports

START, DAYS, YEARS, BURSTS = date(2024, 1, 1), 365, 10, 30
GAP = range(200, 221)
COVERAGE = Coverage(
    START, START + timedelta(days=DAYS - 1), [Gap(START + timedelta(days=GAP[0]), START + timedelta(days=GAP[-1]))]
)
RHYTHM = np.array([4, 2, 1, 0.5, 0.5, 0.5, 1, 2, 4, 6, 7, 8, 8, 7, 7, 6, 7, 8, 8, 8, 8, 7, 6, 5])
# Customers a day, and the sizes of the bursts tried at that volume.
CASES = {5: (6, 12, 25, 50), 15: (6, 12, 25, 50), 150: (12, 25, 50, 100), 1500: (100, 250, 500, 1000)}
LOCAL_CASES = {5: (5, 8), 15: (5, 8), 150: (5, 8, 15), 1500: (8, 15, 30)}
DEPARTMENTS = [name for name in gazetteer().places if name.isdigit()]
NAMED = 1 / 15


def traffic(random: np.random.Generator, per_day: int) -> np.ndarray:
    days = np.arange(DAYS)
    level = (
        per_day * (1 + 0.3 * np.sin(days / 30)) * np.where(days % 7 >= 5, 0.7, 1.12) * random.gamma(25, 1 / 25, DAYS)
    )
    level[GAP] = 0
    return random.poisson(np.outer(level, RHYTHM / RHYTHM.sum()).ravel() * random.gamma(25, 1 / 25, DAYS * 24))


def inject(random: np.random.Generator, counts: np.ndarray, size: int) -> list[set[int]]:
    """Returns each burst's hours."""
    injected = []
    for day in random.choice([day for day in range(DAYS - 2) if day not in GAP and day + 1 not in GAP], BURSTS, False):
        hours = (day * 24 + random.uniform(0, 24) + random.uniform(0, random.integers(1, 4), size)).astype(int)
        np.add.at(counts, hours, 1)
        injected.append(set(hours.tolist()))
    return injected


def hours_of(counts: np.ndarray) -> list[Hour]:
    return [Hour(at, START + timedelta(days=at // 24), at % 24, n) for at, n in enumerate(counts.tolist()) if n]


def detect(counts: np.ndarray) -> list[set[int]]:
    episodes = bursts.detect(hours_of(counts), COVERAGE, Settings().incident_min_authors)
    return [set(range(episode.first, episode.last + 1)) for episode in episodes]


def local_year(random: np.random.Generator, per_day: int, size: int) -> tuple[int, int]:
    """How many incidents are found by place, and how many of the added outages they cover."""
    counts, weights, fewest = (
        traffic(random, per_day),
        1 / np.arange(1, len(DEPARTMENTS) + 1),
        Settings().incident_min_authors,
    )
    at = np.repeat(np.arange(len(counts)), random.binomial(counts, NAMED))
    reports = Counter(
        zip(random.choice(DEPARTMENTS, len(at), p=weights / weights.sum()).tolist(), at.tolist(), strict=True)
    )
    added = []
    for day in random.choice(
        [day for day in range(DAYS - 2) if not GAP.start - 2 <= day < GAP.stop], BURSTS * bool(size), False
    ):
        hours = (day * 24 + random.uniform(6, 18) + random.uniform(0, random.uniform(6, 12), size)).astype(int)
        np.add.at(counts, hours, 1)
        added.append((str(random.choice(DEPARTMENTS)), hours.min(), hours.max()))
        reports.update((added[-1][0], hour) for hour in hours.tolist())
    found = [
        (one.departments[0], one.first, one.last)
        for one in local_outages.detect([Reports(*key, n) for key, n in reports.items()], hours_of(counts), fewest)
        if sum(reports[one.departments[0], hour] for hour in range(one.first, one.last + REPLIES_AFTER + 1)) >= fewest
    ]
    return len(found), sum(
        any(d == area and a <= last and first <= b for d, a, b in found) for area, first, last in added
    )


def main() -> None:
    random = np.random.default_rng(0)
    print("customers a day | false alarms a year | recall, by customers in the burst")
    for per_day, sizes in CASES.items():
        false_alarms = sum(len(detect(traffic(random, per_day))) for _ in range(YEARS)) / YEARS
        recalls = []
        for size in sizes:
            found = 0
            for _ in range(YEARS):
                counts = traffic(random, per_day)
                injected = inject(random, counts, size)
                alerted = set().union(*detect(counts))
                found += sum(bool(hours & alerted) for hours in injected)
            recalls.append(f"{size}: {found / (YEARS * BURSTS):.0%}")
        print(f"{per_day:>15} | {false_alarms:>19.1f} | {', '.join(recalls)}")
    print("customers a day | false alarms a year | recall, by customers in the local outage")
    for per_day, sizes in LOCAL_CASES.items():
        false_alarms = sum(local_year(random, per_day, 0)[0] for _ in range(YEARS)) / YEARS
        shares = {
            size: sum(local_year(random, per_day, size)[1] for _ in range(YEARS)) / (YEARS * BURSTS) for size in sizes
        }
        print(
            f"{per_day:>15} | {false_alarms:>19.1f} | {', '.join(f'{n}: {share:.0%}' for n, share in shares.items())}"
        )


if __name__ == "__main__":
    main()
