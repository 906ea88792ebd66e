"""FreeMind beside two peers on one scripted server: whole processes, how busy they keep it, and their CPU time.

python -m benchmarks.llm [EXPORT]

The first run installs each peer in its own environment, under ~/.cache/freemind-bench.
"""

import json
import subprocess
import sys
import time
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.measuring import Cost, chosen_export, measure, row, run, table
from benchmarks.stand_in import SLOTS, StandIn, busy
from freemind_dagster.domain.labels import LABELS
from tests.support.homes import TestHome
from tests.support.model_server import ScriptedServer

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


def python_of(peer: str) -> Path:
    folder, wanted = _ENVIRONMENTS / peer, " ".join(PEERS[peer])
    if not (folder / "installed").exists() or (folder / "installed").read_text() != wanted:
        print(f"Installing {wanted} in {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", *PEERS[peer]], check=True)
        (folder / "installed").write_text(wanted)
    return folder / "bin" / "python"


class Contest:
    def __init__(self, export: Path, folder: Path) -> None:
        self.export, self.llm = export, StandIn(export, folder / "stand-in")
        self._folders = (folder / f"run-{number}" for number in count())

    def freemind(self, server: ScriptedServer, *flags: str) -> Cost:
        home = next(self._folders)
        cost = run(home, self.export, *server.flags("openai"), f"--concurrency={CONCURRENCY}", *flags)
        assert TestHome(home).value("SELECT count(score_gravite) FROM tweets_enriched") == len(self.llm.rows)
        return cost

    def peer(self, name: str, server: ScriptedServer, *, operator_replies: bool, most: int | None = None) -> Cost:
        """It is handed its prompts ready-made, and only has to return the labels."""
        (folder := next(self._folders)).mkdir()
        job = self.llm.job(operator_replies=operator_replies)
        job |= {"rows": job["rows"][:most], "url": server.url + "/v1", "concurrency": CONCURRENCY}
        job |= {"cache": str(folder / "cache"), "output": str(folder / "labels.json")}
        (folder / "job.json").write_text(json.dumps(job))
        script = Path(__file__).with_name("peers") / f"with_{name}.py"
        cost = measure(python_of(name), script, folder / "job.json", variables=_QUIET | {"HOME": str(folder)})
        labelled = json.loads((folder / "labels.json").read_text())
        assert {one["id"] for one in labelled if set(LABELS) <= set(one)} == {one["id"] for one in job["rows"]}
        return cost

    def client_cost(self) -> None:
        """What one more request costs: two runs that differ in their number of requests, and in nothing else."""

        def cpu(contestant) -> tuple[float, int]:
            with self.llm.server(latency=0) as server:
                return contestant(server).cpu_seconds, len(server.calls)

        pairs = {
            "FreeMind": [
                lambda server, mode=mode: self.freemind(server, mode) for mode in ("--mode=fused", "--mode=agents")
            ]
        }
        for name in PEERS:
            pairs[name] = [partial(self.peer, name, operator_replies=True, most=most) for most in (100, None)]
        table("at zero latency", "CPU ms for one more request", "CPU seconds of the larger run", "its requests")
        for name, contestants in pairs.items():
            runs = [[cpu(one) for one in contestants] for _ in range(_REPEATS)]
            each = median((much - little) / (many - few) for (little, few), (much, many) in runs)
            row(name, f"{1000 * each:.2f}", f"{median(larger[0] for _, larger in runs):.1f}", f"{runs[0][1][1]:,}")

    def whole_runs(self) -> None:
        contestants = {"FreeMind, fused": lambda server: self.freemind(server, "--mode=fused")}
        for given in (False, True):
            for name in PEERS:
                title = f"{name}, operator replies {'given' if given else 'withheld'}"
                contestants[title] = partial(self.peer, name, operator_replies=given)
        for mode, cascade in (("fused", True), ("agents", False), ("agents", True)):
            flags = [f"--mode={mode}", *["--cascade=0.95"] * cascade]
            contestants[f"FreeMind, {mode}{', cascade at 0.95' * cascade}"] = lambda server, flags=flags: self.freemind(
                server, *flags
            )
        table("on the server", "seconds", "requests", "server busy", "seconds before", "seconds after")
        for name, contestant in contestants.items():
            with self.llm.server() as server:
                cost = contestant(server)
                ended = time.monotonic()
            calls = [call for call in server.calls if call.body["messages"]]
            asking = server.last_answer_at - calls[0].at
            row(
                name,
                f"{cost.seconds:.1f}",
                f"{len(calls):,}",
                f"{busy(server):.1%}",
                f"{cost.seconds - asking - (ended - server.last_answer_at):.1f}",
                f"{ended - server.last_answer_at:.1f}",
            )


if __name__ == "__main__":
    with TemporaryDirectory(prefix="freemind-bench-") as name:
        contest = Contest(chosen_export(sys.argv[1:], Path(name)), Path(name))
        contest.client_cost()
        contest.whole_runs()
