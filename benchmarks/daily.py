"""A day's work beside an earlier commit, on an export and on a million tweets. Each run is a whole process.

python -m benchmarks.daily [--beside COMMIT] [--only small|large|wide] [EXPORT]
"""

import argparse
import compileall
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import growing
from benchmarks.measuring import Cost, chosen_export, in_turn, measure, row, size_of, table
from benchmarks.pipeline import MILLION
from tests.support.exports import read_export, tweet, write_export
from tests.support.homes import TestHome
from tests.support.paths import REPOSITORY

FIRST_RELEASE = "5fe62c8"
_WIDE_ROWS, _WIDE_BYTES = 5_000, 200_000


class Version:
    """One commit's code, with homes of its own."""

    def __init__(self, code: Path, homes: Path) -> None:
        self._code, self._homes = code, homes
        homes.mkdir()
        compileall.compile_dir(code / "freemind_dagster", quiet=1)

    def home(self, name: str) -> TestHome:
        return TestHome(self._homes / name)

    def __call__(self, home: str, *arguments: object) -> Cost:
        command = (sys.executable, "-P", "-m", "freemind_dagster", *arguments, "--home", self.home(home).root)
        return measure(*command, variables={"PYTHONPATH": str(self._code)})


def checkout(commit: str, folder: Path) -> Path:
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", REPOSITORY, folder], check=True)
    subprocess.run(["git", "-C", folder, "checkout", "--quiet", commit], check=True)
    return folder


def compare(name: str, versions: list[Version], work: Callable[[Version, int], Cost], repeats: int = 3) -> None:
    then, now = in_turn(*(partial(work, version) for version in versions), repeats=repeats)
    ratio = now.seconds / then.seconds
    row(
        name, f"{then.seconds:.1f}", f"{now.seconds:.1f}", f"{ratio:.2f}", *(f"{c.mebibytes:,.0f}" for c in (then, now))
    )


def new_days(name: str, versions: list[Version], home: str, export: Path, folder: Path) -> None:
    days = [growing.new_day(export, folder / f"day-{n}.csv", later=n + 1) for n in range(3)]
    compare(name, versions, lambda version, n: version(home, "run", days[n]))


def small(versions: list[Version], export: Path, folder: Path) -> None:
    compare("the export", versions, lambda version, _: version("small", "run", export), repeats=1)
    new_days("a new day of 100 tweets on it", versions, "small", export, folder)
    useful = "SELECT id FROM tweets_enriched WHERE utile ORDER BY day, id"
    ids = [one["id"] for one in versions[-1].home("small").rows(useful)]

    def review(version: Version, number: int) -> Cost:
        chosen = ids[len(ids) * (number + 1) // 4]
        cost = version("small", "review", "set", chosen, "--utile", "false")
        assert version.home("small").value("SELECT NOT utile FROM tweets_enriched WHERE id = $id", id=chosen)
        return cost

    compare("`review set`, until it is published", versions, review)
    versions[-1]("small", "run", growing.new_day(export, folder / "day.csv", later=4))  # Dagster hears of the reviews
    last_day = read_export(folder / "day.csv")[-1]["created_at"][:10]
    reply = write_export(folder / "reply.csv", [tweet(9, "Toujours rien.", f"{last_day} 21:00", in_reply_to=ids[0])])
    grown = []
    for version in versions:
        before = size_of(history := version.home("small").home.dagster)
        version("small", "run", reply)
        grown.append(f"{(size_of(history) - before) / 1e6:.2f} MB")
    row("Dagster's history, for a reply to the oldest tweet", *grown, "", "", "")


def large(versions: list[Version], export: Path, folder: Path) -> None:
    file = growing.grown(export, folder / "large.csv", MILLION)
    compare(f"{MILLION:,} tweets", versions, lambda version, _: version("large", "run", file), repeats=1)
    assert versions[-1].home("large").value("SELECT count(DISTINCT full_text) FROM tweets_enriched") == MILLION
    new_days("a new day on them", versions, "large", export, folder)


def wide(versions: list[Version], export: Path, folder: Path) -> None:
    file = growing.widened(export, folder / "wide.csv", _WIDE_ROWS, _WIDE_BYTES)
    name = f"{_WIDE_ROWS:,} tweets with {_WIDE_BYTES // 1000} kB of `metadata` each"
    compare(name, versions, lambda version, _: version("wide", "run", file), repeats=1)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (small, large, wide)}
    parser = argparse.ArgumentParser()
    parser.add_argument("export", nargs="?")
    parser.add_argument("--beside", default=FIRST_RELEASE)
    parser.add_argument("--only", choices=parts)
    given = parser.parse_args()
    with TemporaryDirectory(prefix="freemind-bench-") as name:
        folder = Path(name)
        export = chosen_export([given.export] if given.export else [], folder)
        versions = [
            Version(checkout(given.beside, folder / "code"), folder / "then"),
            Version(REPOSITORY, folder / "now"),
        ]
        table("work", f"seconds at {given.beside}", "seconds now", "ratio", "peak MiB then", "now")
        for part in [parts[given.only]] if given.only else parts.values():
            part(versions, export, folder)
