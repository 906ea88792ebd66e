"""How often the solver's proposal beats the checker's labels, on the flagged tweets of a labels file.

    python benchmarks/solver_proposals.py HOME LABELS.csv

HOME already holds the labelled export. A label set is better when more of its first four labels match the file's.
"""

import csv
import sys
import time
from collections import Counter
from pathlib import Path

from scipy.stats import binomtest

from freemind_dagster.domain.labels import FIRST_LABELS
from freemind_dagster.rules.dossier import load_dossier
from freemind_dagster.rules.findings import label_set, spelled
from freemind_dagster.rules.proposal import propose
from freemind_dagster.settings import load_settings
from freemind_dagster.storage.home import Home


def right(labels, truth):
    return {label for label in FIRST_LABELS if spelled(labels[label]) == truth[label]}


def report(title, dossiers, reference, probabilities):
    outcomes, tally, turns, started = Counter(), Counter(), [], time.process_time()
    for dossier in dossiers:
        truth = reference[dossier.row["id"]]
        inquiry = propose(dossier.probabilities if probabilities else None, dossier.facts, dossier.answers)
        turns.append(len(inquiry.turns))
        before = right(dossier.labels, truth)
        after = right(label_set(inquiry.standing), truth) if inquiry.standing else before
        outcomes["better" if len(after) > len(before) else "worse" if len(after) < len(before) else "equal"] += 1
        for who, found in (("checker", before), ("solver", after)):
            tally.update((who, label) for label in found)
            tally[who, "all four"] += len(found) == len(FIRST_LABELS)
    each = (time.process_time() - started) / len(dossiers)
    differing = outcomes["better"] + outcomes["worse"]
    print(f"\n{title}: " + ", ".join(f"{name} {outcomes[name]}" for name in ("better", "equal", "worse")), end="")
    print(f" (sign test, p = {binomtest(outcomes['better'], differing).pvalue:.3f})" if differing else "")
    for label in (*FIRST_LABELS, "all four"):
        print(f"  {label:<14} checker {tally['checker', label]:>4}   solver {tally['solver', label]:>4}")
    print(f"  {sum(turns) / len(turns):.1f} turns on average, {max(turns)} at most; {1000 * each:.0f} ms of CPU each")


def main(root, labels_file):
    settings = load_settings(home=Path(root))
    home = Home(settings.home)
    with Path(labels_file).open(encoding="utf-8-sig", newline="") as file:
        reference = {row["id"]: row for row in csv.DictReader(file)}
    with home.warehouse.read() as db:
        flagged = db.column("SELECT id FROM tweets_enriched WHERE checker_status <> 'ok' ORDER BY id")
    dossiers = [load_dossier(home, settings.accounts, tweet_id) for tweet_id in flagged if tweet_id in reference]
    print(f"{len(dossiers)} of the file's {len(reference):,} tweets are flagged")
    if dossiers:
        report("With probabilities", dossiers, reference, probabilities=True)
        report("Fewest changes first", dossiers, reference, probabilities=False)
        held = Counter()
        for dossier in dossiers:
            truth = reference[dossier.row["id"]]
            typed = {**truth, "utile": truth["utile"] == "true", "score_gravite": int(truth["score_gravite"])}
            held.update(clause.rule for clause in propose(None, dossier.facts, typed).turns[0].broken)
        print("\nWarnings that the file's own labels raise on these tweets:", dict(held) or "none")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
