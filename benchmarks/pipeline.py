"""`freemind run` with the built-in labeller, from one export to a million tweets. Each run is a whole process.

python -m benchmarks.pipeline [EXPORT]
"""

import shutil
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import growing
from benchmarks.measuring import Cost, chosen_export, in_turn, measure, row, run, table
from freemind_dagster.defs.instance import open_instance
from tests.support.exports import read_export
from tests.support.homes import TestHome

MILLION = 1_000_000
_REPEATS = 3
_WITHOUT_DAGSTER = """
import sys, pathlib
from freemind_dagster.domain.machine import tune_collector
from tests.support.homes import TestHome
tune_collector()
TestHome(pathlib.Path(sys.argv[1])).load(pathlib.Path(sys.argv[2]))
"""


def show(name: str, cost: Cost, ratio: str = "") -> None:
    row(name, f"{cost.seconds:.1f}", f"{cost.cpu_seconds:.1f}", f"{cost.mebibytes:,.0f}", ratio)


def first_run(export: Path, home: Path, tweets: int) -> Cost:
    cost = run(home, export)
    assert TestHome(home).value("SELECT count(DISTINCT full_text) FROM tweets_enriched") == tweets
    return cost


def steps(home: Path, cost: Cost) -> Counter[str]:
    """Where the seconds of the home's last run went, from Dagster's record of it."""
    seconds: Counter[str] = Counter()
    with open_instance(TestHome(home).home) as instance:
        [last] = instance.get_runs(limit=1)
        for step in instance.get_run_step_stats(last.run_id):
            seconds["asset checks" if step.step_key.endswith("_checks") else step.step_key] += (
                step.end_time - step.start_time
            )
    seconds["outside any step"] = cost.seconds - seconds.total()
    return seconds


def main(export: Path, folder: Path) -> None:
    table("run", "seconds", "CPU seconds", "peak MiB", "ratio")
    first, again, plain = in_turn(
        lambda n: run(folder / f"home-{n}", export),
        lambda n: run(folder / f"home-{n}", export),
        lambda n: measure(sys.executable, "-c", _WITHOUT_DAGSTER, folder / f"plain-{n}", export),
    )
    show("the export, first run", first, f"{first.seconds / plain.seconds:.1f} times the steps without Dagster")
    show("the same steps without Dagster", plain)
    show("the same command again", again, f"{again.seconds / first.seconds:.2f} of the first run")

    tweets = 10 * len(read_export(export))
    tenfold = first_run(growing.grown(export, folder / "large.csv", tweets), folder / "tenfold", tweets)
    show(f"{tweets:,} tweets", tenfold, f"{tenfold.seconds / first.seconds:.1f} times the first run")

    short, long = (
        first_run(growing.one_thread(export, folder / "large.csv", replies), folder / f"thread-{replies}", replies + 1)
        for replies in (25_000, 50_000)
    )
    show("one tweet with 25,000 replies", short)
    show("one tweet with 50,000 replies", long, f"{long.seconds / short.seconds:.1f} times as long")

    for name, customers_only in ((f"{MILLION:,} customers' tweets", True), (f"{MILLION:,} tweets", False)):
        shutil.rmtree(folder / "million", ignore_errors=True)
        large = growing.grown(export, folder / "large.csv", MILLION, customers_only=customers_only)
        million = first_run(large, folder / "million", MILLION)
        show(name, million, f"{MILLION / million.seconds:,.0f} tweets a second")
    size = TestHome(folder / "million").home.published.stat().st_size
    profiles = {
        "the export": steps(folder / "home-0", first),
        f"{MILLION:,} tweets": steps(folder / "million", million),
    }

    days = [growing.new_day(export, folder / f"day-{n}.csv", later=n + 1) for n in range(_REPEATS)]
    small, large = in_turn(lambda n: run(folder / "home-0", days[n]), lambda n: run(folder / "million", days[n]))
    show("a new day of 100 tweets, on the export", small)
    show(f"the same on {MILLION:,} tweets", large, f"{large.seconds / small.seconds:.1f} times as long")
    profiles["a new day on those"] = steps(folder / "million", large)
    table("seconds in", *profiles)
    for step in profiles["the export"]:
        row(step, *(f"{seconds[step]:.1f}" for seconds in profiles.values()))
    print(f"\nfreemind.duckdb takes {size / 2**20:,.0f} MiB for {MILLION:,} tweets.")


if __name__ == "__main__":
    with TemporaryDirectory(prefix="freemind-bench-") as name:
        main(chosen_export(sys.argv[1:], Path(name)), Path(name))
