"""Feeds the file reader damaged files. Run: python -m benchmarks.fuzz_reader [RUNS] [FIRST_SEED]"""

import argparse
import tempfile
import time
from pathlib import Path

from tests.ingest.fuzzing import fuzz


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=int, nargs="?", default=100_000)
    parser.add_argument("first_seed", type=int, nargs="?", default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        outcomes = fuzz(Path(folder) / "file", range(arguments.first_seed, arguments.first_seed + arguments.runs))
    print(f"{outcomes.total():,} runs, no crash, {time.process_time():.0f} s of CPU: {dict(outcomes)}")


if __name__ == "__main__":
    main()
