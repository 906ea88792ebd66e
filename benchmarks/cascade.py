"""What the cascade saves, and whether it keeps its word.

python -m benchmarks.cascade FOLDER [SEEDS] [MODE] [STEPS]

FOLDER holds free_tweet_export.csv and dev_labels.csv. A scripted server answers from the labels, over HTTP. Each
seed is another model name, and so another sample. Requests and labels are compared with those of the LLM alone.
"""

import sys
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from freemind_dagster.agents.choice import choose_labeller
from freemind_dagster.domain.labels import LABELS
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from tests.support import oracle, real_tweets
from tests.support.model_server import ScriptedServer

TARGETS = (0.90, 0.95)


def label(examples, **settings):
    """Each tweet's answers, the labels that each request asked for, and the labeller's own account."""
    with ScriptedServer(oracle.knowing(examples)) as server, TemporaryDirectory() as folder:
        labeller = choose_labeller(Settings(**server.settings() | settings, concurrency=2), Home(Path(folder)))
        answers = oracle.run_steps(labeller, [example.question for example in examples])
        return answers, [call.labels for call in server.calls], labeller.usage()


def main(folder, seeds="10", mode="agents", steps="0"):
    examples = real_tweets.development(Path(folder))
    questions = [example.question for example in examples]
    alone, every, _ = label(examples, mode=mode)
    print(f"{len(examples):,} tweets; the LLM alone takes {len(every):,} requests in {mode} mode")
    for target in TARGETS:
        cascade = {"mode": mode, "cascade": target, "cascade_steps": int(steps)}
        runs = [label(examples, **cascade, model=f"seed-{seed}") for seed in range(int(seeds))]
        agreements = [oracle.agreement(questions, answers, alone, int(steps)) for answers, _, _ in runs]
        saved = [1 - len(asked) / len(every) for _, asked, _ in runs]
        met = sum(min(agreement.values()) >= target for agreement in agreements)
        print(f"\nTarget {target}: {fmean(saved):.1%} of requests saved ({min(saved):.1%} to {max(saved):.1%})")
        print(f"All five labels meet it in {met} of {seeds} seeds")
        for name in LABELS:
            own = [agreement[name] for agreement in agreements]
            asked = fmean(sum(name in labels for labels in asked) for _, asked, _ in runs)
            print(
                f"  {name:<14} saved {1 - asked / sum(name in labels for labels in every):.1%}, "
                f"agreement {fmean(own):.3f} (lowest {min(own):.3f}, met {sum(a >= target for a in own)} times), "
                f"audited {fmean(usage[f'audited_{name}'] for _, _, usage in runs):.3f}",
                flush=True,
            )


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
