"""FreeMind beside two peers on one scripted server: whole processes, how busy they keep it, and their CPU time.

python -m benchmarks.llm [--all] [EXPORT]

`--all` adds `agents` mode, the cascade, and the peers when they are given the operator's replies too.
The first run installs each peer in its own environment, under ~/.cache/freemind-bench.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from itertools import count, product
from pathlib import Path
from statistics import median, median_low
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

from benchmarks.measuring import Cost, chosen_export, measure, row, run, table
from benchmarks.stand_in import SLOTS, StandIn, asked, busy
from tests.support.homes import TestHome
from tests.support.model_server import ScriptedServer

Contestant = Callable[[ScriptedServer], Cost]

PEERS = {
    "curator": ["bespokelabs-curator==0.1.31"],
    "distilabel": ["distilabel[openai]==1.5.3", "requests"],  # it imports requests without requiring it
}
# Twice the slots, for everybody: the server then has the next request while a client reads the last answer.
CONCURRENCY = 2 * SLOTS

_ENVIRONMENTS = Path.home() / ".cache" / "freemind-bench"
_QUIET = {
    "TELEMETRY_ENABLED": "false",
    "CURATOR_VIEWER": "0",
    "CURATOR_DISABLE_RICH_DISPLAY": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_DATASETS_DISABLE_PROGRESS_BARS": "1",
    "NO_PROXY": "127.0.0.1",
}
_REPEATS = 3
_CLOSE = 1.5
_BATCH = 16 * CONCURRENCY  # distilabel's, so that its cost is taken over whole batches


class WholeRun(NamedTuple):
    seconds: float
    idle: float
    requests: int
    busy: float


def python_of(peer: str) -> Path:
    folder, wanted = _ENVIRONMENTS / peer, " ".join(PEERS[peer])
    if not (folder / "installed").exists() or (folder / "installed").read_text() != wanted:
        print(f"Installing {wanted} in {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", *PEERS[peer]], check=True)
        (folder / "installed").write_text(wanted)
    return folder / "bin" / "python"


def by_peer(name: str, job: dict, folder: Path) -> tuple[Cost, list[dict]]:
    folder.mkdir()
    files = {"cache": str(folder / "cache"), "output": str(folder / "labels.json")}
    (folder / "job.json").write_text(json.dumps(job | files))
    script = Path(__file__).with_name("peers") / f"with_{name}.py"
    cost = measure(python_of(name), script, folder / "job.json", variables=_QUIET | {"HOME": str(folder)})
    return cost, json.loads((folder / "labels.json").read_text())


class Contest:
    def __init__(self, export: Path, folder: Path) -> None:
        self.export, self.llm = export, StandIn(export, folder / "stand-in")
        self._folders = (folder / f"run-{number}" for number in count())

    def freemind(self, server: ScriptedServer, *, flags: list[str]) -> Cost:
        home = TestHome(next(self._folders))
        cost = run(home.root, self.export, *server.flags("openai"), f"--concurrency={CONCURRENCY}", *flags)
        assert home.value("SELECT count(score_gravite) = (SELECT sum(tweets) FROM imports) FROM tweets_enriched")
        return cost

    def peer(self, name: str, server: ScriptedServer, *, operator_replies: bool) -> Cost:
        """It is handed its prompts ready-made, and only has to return the labels."""
        job = self.llm.job(operator_replies=operator_replies)
        job |= {"url": server.url + "/v1", "concurrency": CONCURRENCY}
        cost, labelled = by_peer(name, job, next(self._folders))
        keys = set(job["response_format"]["json_schema"]["schema"]["required"])
        assert {one["id"] for one in labelled if keys <= set(one)} == {one["id"] for one in job["rows"]}
        return cost

    def client_cost(self) -> None:
        """The CPU time of a contestant's processes between two of its requests, far from its start and its end."""
        contestants = {"FreeMind": partial(self.freemind, flags=["--mode=fused"])}
        contestants |= {name: partial(self.peer, name, operator_replies=False) for name in PEERS}
        requests = len(self.llm.job(operator_replies=False)["rows"])
        first, last = _BATCH, (requests - _BATCH // 4) // _BATCH * _BATCH
        if last <= first:
            raise SystemExit(f"{self.export} has too few tweets to measure the cost of a request.")

        def milliseconds(contestant: Contestant) -> tuple[float, float]:
            numbers, spent = count(1), []

            def note() -> None:
                if next(numbers) in (first, last):
                    spent.append(sum(sum(one.cpu_times()[:2]) for one in psutil.Process().children(recursive=True)))

            with self.llm.server(latency=0, on_request=note) as server:
                whole = contestant(server).cpu_seconds
            return 1000 * (spent[1] - spent[0]) / (last - first), 1000 * whole / len(server.calls)

        repeats = [{name: milliseconds(one) for name, one in contestants.items()} for _ in range(_REPEATS)]
        table("at zero latency", "CPU ms a request", "each time", "with the rest of the process")
        for name in contestants:
            each, whole = zip(*(repeat[name] for repeat in repeats), strict=True)
            row(name, f"{median(each):.2f}", ", ".join(f"{one:.2f}" for one in each), f"{median(whole):.2f}")

    def whole_runs(self, *, everybody: bool) -> None:
        contestants: dict[str, Contestant] = {}
        for mode, cascade in product(("fused", "agents"), ([], ["--cascade=0.95"])):
            title = f"FreeMind, {mode}" + (", cascade at 0.95" if cascade else "")
            contestants[title] = partial(self.freemind, flags=[f"--mode={mode}", *cascade])
        for given, name in product((True, False), PEERS):
            title = f"{name}, operator replies {'given' if given else 'withheld'}"
            contestants[title] = partial(self.peer, name, operator_replies=given)
        # Once more with no request to spare, as the docs advise for a real server.
        for mode in ("fused", "agents"):
            flags = [f"--mode={mode}", f"--concurrency={SLOTS}"]
            contestants[f"FreeMind, {mode}, concurrency {SLOTS}"] = partial(self.freemind, flags=flags)
        if not everybody:
            alike = ["FreeMind, fused", *(f"{name}, operator replies withheld" for name in PEERS)]
            contestants = {name: contestants[name] for name in alike}
        table("on the server", "seconds", "of which before the first request or after the last", "requests", "busy")
        runs = {name: [self._on_a_server(contestant)] for name, contestant in contestants.items()}
        # The close ones run again in turn, since a slow minute of the machine could decide between them.
        fastest = min(first.seconds for [first] in runs.values())
        close = [name for name, [first] in runs.items() if first.seconds < _CLOSE * fastest]
        for _, name in product(range(_REPEATS - 1), close):
            runs[name].append(self._on_a_server(contestants[name]))
        for name, each in runs.items():
            middle = median_low(each)
            row(name, f"{middle.seconds:.1f}", f"{middle.idle:.1f}", f"{middle.requests:,}", f"{middle.busy:.1%}")

    def _on_a_server(self, contestant: Contestant) -> WholeRun:
        with self.llm.server() as server:
            cost = contestant(server)
        requests, asking = asked(server)
        return WholeRun(cost.seconds, cost.seconds - asking, requests, busy(server))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("export", nargs="?")
    parser.add_argument("--all", action="store_true")
    given = parser.parse_args()
    with TemporaryDirectory(prefix="freemind-bench-") as name:
        contest = Contest(chosen_export([given.export] if given.export else [], Path(name)), Path(name))
        contest.whole_runs(everybody=given.all)
        contest.client_cost()
