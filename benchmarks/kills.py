"""Kill real runs at seeded moments, and check what readers saw and what the next run gives.

python -m benchmarks.kills [MOMENTS]
"""

import sys
import tempfile
from collections import Counter
from contextlib import redirect_stdout
from itertools import cycle
from pathlib import Path

from tests.support.kills import PHASES, RENAMED, KillTrial


def main(moments: int) -> None:
    seen: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        with redirect_stdout(sys.stderr):
            trial = KillTrial(Path(folder))
        for seed, phase in zip(range(moments), cycle([RENAMED, *reversed(PHASES)])):
            version = trial.kill_and_resume(phase, seed)
            seen[version] += 1
            print(f"seed {seed}, during {phase!r}: readers saw the {version} version; the next run matched", flush=True)
    print(f"{moments} kills survived: {dict(seen)}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 30)
