"""FreeMind beside two peers on one scripted server: whole processes, how busy they keep it, and their CPU time.

python -m benchmarks.llm [EXPORT]

The first run installs each peer in its own environment, under ~/.cache/freemind-bench.
"""

import json
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from itertools import count, product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import growing
from benchmarks.measuring import Cost, chosen_export, measure, row, run, table
from benchmarks.stand_in import SLOTS, StandIn, asked, busy
from freemind_dagster.domain.labels import LABELS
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
        self._folder = folder
        self._folders = (folder / f"run-{number}" for number in count())

    def freemind(self, server: ScriptedServer, *, flags: list[str], export: Path | None = None) -> Cost:
        home = TestHome(next(self._folders))
        cost = run(home.root, export or self.export, *server.flags("openai"), f"--concurrency={CONCURRENCY}", *flags)
        assert home.value("SELECT count(score_gravite) = (SELECT sum(tweets) FROM imports) FROM tweets_enriched")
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

        def cpu(contestant: Contestant) -> tuple[float, int]:
            with self.llm.server(latency=0) as server:
                return contestant(server).cpu_seconds, len(server.calls)

        # FreeMind's two runs have the same rows. In the second, operator replies are asked about too.
        double = growing.grown(self.export, self._folder / "double.csv", 2 * len(self.llm.rows))
        fewer, more = ["--mode=fused"], ["--mode=fused", "--operator-accounts=nobody"]
        pairs = {"FreeMind": [partial(self.freemind, flags=flags, export=double) for flags in (fewer, more)]}
        for name in PEERS:
            pairs[name] = [partial(self.peer, name, operator_replies=True, most=most) for most in (100, None)]
        repeats = [{name: [cpu(one) for one in pair] for name, pair in pairs.items()} for _ in range(_REPEATS)]
        table("at zero latency", "CPU ms for one more request", "each time", "CPU ms a request, whole process")
        for name in pairs:
            runs = [repeat[name] for repeat in repeats]
            extra = [1000 * (much - little) / (many - few) for (little, few), (much, many) in runs]
            whole = median(1000 * much / many for _, (much, many) in runs)
            row(name, f"{median(extra):.2f}", ", ".join(f"{one:.2f}" for one in extra), f"{whole:.2f}")

    def whole_runs(self) -> None:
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
        table("on the server", "seconds", "of which before the first request or after the last", "requests", "busy")
        for name, contestant in contestants.items():
            with self.llm.server() as server:
                cost = contestant(server)
            requests, seconds = asked(server)
            row(name, f"{cost.seconds:.1f}", f"{cost.seconds - seconds:.1f}", f"{requests:,}", f"{busy(server):.1%}")


if __name__ == "__main__":
    with TemporaryDirectory(prefix="freemind-bench-") as name:
        contest = Contest(chosen_export(sys.argv[1:], Path(name)), Path(name))
        contest.client_cost()
        contest.whole_runs()
