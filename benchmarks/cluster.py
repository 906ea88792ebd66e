"""Labelling on 1, 2 and 4 Dask workers, each with its own scripted server, beside one process with as many servers.

python -m benchmarks.cluster [EXPORT]
"""

import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import chosen_export, row, run, table
from benchmarks.stand_in import SLOTS, StandIn, asked, busy
from tests.support.clusters import DaskCluster
from tests.support.homes import RESULT, TestHome
from tests.support.model_server import MODEL

FLAGS = ("--backend=ollama", f"--model={MODEL}", "--mode=fused", f"--concurrency={SLOTS}")


def main(export: Path, folder: Path) -> None:
    llm, results = StandIn(export, folder / "stand-in"), []
    table("labelling from", "seconds", "of which asking", "requests a second", "servers busy")
    for count, on_cluster in ((1, True), (2, True), (4, True), (1, False), (4, False)):
        home = TestHome(folder / f"home-{count}-{on_cluster}")
        with ExitStack() as stack:
            servers = [stack.enter_context(llm.server()) for _ in range(count)]
            if on_cluster:
                dask = stack.enter_context(DaskCluster(folder / f"cluster-{count}"))
                dask.add_workers(*({"FREEMIND_BASE_URL": server.url} for server in servers))
                where = f"--dask-address={dask.address}"
            else:
                where = f"--base-url={','.join(server.url for server in servers)}"
            cost = run(home.root, export, *FLAGS, where)
        results.append(home.rows(RESULT))
        assert results[-1] == results[0]
        requests, seconds = asked(*servers)
        name = f"{count} worker" if on_cluster else f"one process, {count} server"
        figures = f"{cost.seconds:.1f}", f"{seconds:.1f}", f"{requests / seconds:.0f}", f"{busy(*servers):.1%}"
        row(name + "s" * (count > 1), *figures)


if __name__ == "__main__":
    with TemporaryDirectory(prefix="freemind-bench-") as name:
        main(chosen_export(sys.argv[1:], Path(name)), Path(name))
