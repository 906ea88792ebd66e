"""A first run beside the same steps without Dagster, and beside the same command again. Each is a whole process.

python -m benchmarks.pipeline EXPORT
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WITHOUT_DAGSTER = """
import sys, pathlib
from tests.support.homes import TestHome
TestHome(pathlib.Path(sys.argv[1])).load(pathlib.Path(sys.argv[2]))
"""


def measure(command: list[str]) -> tuple[float, float]:
    """Wall seconds, and peak memory in MiB."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - started, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main(export: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        run = ["-m", "freemind_dagster", "run", export, "--home", str(Path(folder, "home"))]
        results = {
            "first run": measure(run),
            "the same command again": measure(run),
            "the same steps without Dagster": measure(["-c", WITHOUT_DAGSTER, str(Path(folder, "plain")), export]),
        }
    first, _ = results["first run"]
    for name, (seconds, memory) in results.items():
        print(f"{name:32} {seconds:6.1f} s {memory:6.0f} MiB {seconds / first:6.2f} of the first run")


if __name__ == "__main__":
    main(sys.argv[1])
