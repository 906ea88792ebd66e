"""An export replayed in 100 pieces of whole days, with reviews and three failed runs, beside one import of it.

python -m benchmarks.replay [EXPORT]
"""

import subprocess
import sys
from collections import Counter
from datetime import datetime
from itertools import groupby
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import dagster as dg

from benchmarks.measuring import chosen_export, measure, row, run, size_of, table
from freemind_dagster.definitions import defs
from freemind_dagster.defs.days import DAYS
from freemind_dagster.defs.instance import open_instance
from freemind_dagster.domain.labels import LABELS
from freemind_dagster.domain.tweet import DAY_ZONE
from tests.support.exports import read_export, write_export
from tests.support.homes import FREEMIND, TestHome
from tests.support.model_server import Fail, ScriptedServer

PIECES = 100
_REVIEW_EVERY, _COMPARED = 10, 10
_LABELS = f"SELECT id, {', '.join(LABELS)}, checker_status, label_source FROM tweets_enriched ORDER BY id"


def pieces(export: Path, folder: Path) -> list[Path]:
    def day(one: dict[str, str]) -> object:
        return datetime.fromisoformat(one["created_at"].replace(" +", "+")).astimezone(DAY_ZONE).date()

    days = [list(rows) for _, rows in groupby(sorted(read_export(export), key=day), day)]
    grouped = groupby(enumerate(days), lambda numbered: numbered[0] * PIECES // len(days))
    return [write_export(folder / f"{n}.csv", [one for _, rows in group for one in rows]) for n, group in grouped]


def refused_key(home: TestHome, piece: Path) -> None:
    with ScriptedServer(lambda _: Fail(401)) as server:
        process = home.start("run", piece, *server.flags("openai"))
        process.communicate()
    assert process.returncode == 1


def killed(home: TestHome, piece: Path) -> None:
    with home.start("run", piece, stdout=subprocess.DEVNULL) as process:
        next(line for line in process.stderr if line.startswith("checked_labels"))
        process.kill()


def review(home: TestHome, tweet: str) -> None:
    measure(*FREEMIND, "review", "set", tweet, "--utile", "false", "--home", home.root)


def colours(home: TestHome) -> Counter[str]:
    """Of each partition of each daily asset, as the UI computes them."""
    found: Counter[str] = Counter()
    with open_instance(home.home) as instance:
        days = instance.get_dynamic_partitions(DAYS.name)
        assert len(days) == home.value("SELECT count(DISTINCT day) FROM tweets_enriched")
        for spec in defs.resolve_all_asset_specs():
            if spec.partitions_def:
                statuses = instance.get_status_by_partition(spec.key, days, DAYS)
                found.update(status.name.lower() if status else "missing" for status in statuses.values())
        found["failed runs"] = instance.get_runs_count(dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE]))
    return found


def main(export: Path, folder: Path) -> None:
    whole, daily = TestHome(folder / "whole"), TestHome(folder / "daily")
    run(whole.root, export)
    whole_size = size_of(whole.root)
    files, seconds, reviewed = pieces(export, folder), [], []
    failures = {len(files) // 3: refused_key, len(files) // 2: killed, 3 * len(files) // 4: refused_key}
    for number, piece in enumerate(files):
        if number in failures:
            failures[number](daily, piece)  # the next piece's run finishes its days
            continue
        seconds.append(run(daily.root, piece).seconds)
        if number % _REVIEW_EVERY == _REVIEW_EVERY // 2:
            reviewed.append(
                daily.value("SELECT min_by(id, hash(id)) FROM tweets_enriched WHERE label_source = 'model'")
            )
            review(daily, reviewed[-1])
    for tweet in reviewed:
        review(whole, tweet)
    different = sum(one != other for one, other in zip(whole.rows(_LABELS), daily.rows(_LABELS), strict=True))
    first, last, size = median(seconds[:_COMPARED]), median(seconds[-_COMPARED:]), size_of(daily.root)
    table(f"{len(files)} pieces, {len(reviewed)} reviews", "")
    row("tweets whose labels differ from one import's", different)
    row("partitions", ", ".join(f"{count:,} {colour}" for colour, count in colours(daily).items()))
    row(f"median of the first and last {_COMPARED} runs", f"{first:.1f} s and {last:.1f} s: {last / first:.2f} times")
    row(
        "the home, and one import's",
        f"{size / 1e6:.0f} MB and {whole_size / 1e6:.0f} MB: {size / whole_size:.2f} times",
    )


if __name__ == "__main__":
    with TemporaryDirectory(prefix="freemind-bench-") as name:
        main(chosen_export(sys.argv[1:], Path(name)), Path(name))
