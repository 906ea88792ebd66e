"""How many of a labels file's errors the review queue holds, and how often the solver's proposal beats the labels.

    python benchmarks/solver_proposals.py HOME LABELS.csv

HOME already holds the labelled export. A label set is better when more of its first four labels match the file's.
"""

import csv
import sys
import time
from collections import Counter
from pathlib import Path

from scipy.stats import binomtest

from freemind_dagster.domain.answers import SLACK
from freemind_dagster.domain.labels import FIRST_LABELS, LABELS, VALUES
from freemind_dagster.rules.dossier import load_dossier
from freemind_dagster.rules.findings import label_set, spelled
from freemind_dagster.rules.proposal import propose
from freemind_dagster.settings import load_settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.queries import review_queue


def right(labels, truth):
    return {label for label in FIRST_LABELS if spelled(labels[label]) == truth[label]}


def stands(label, labels, truth):
    places = [spelled(value) for value in VALUES[label]]
    given = spelled(labels[label])
    return given in places and abs(places.index(given) - places.index(truth[label])) <= SLACK[label]


def errors(queue, rows, reference):
    print(f"The queue holds {len(queue):,} tweets: {dict(Counter(row['reason'] for row in queue))}")
    for labels in (("utile", "categorie", "type_probleme"), FIRST_LABELS, LABELS):
        wrong = {row["id"] for row in rows if not all(stands(label, row, reference[row["id"]]) for label in labels)}
        queued = [row["id"] in wrong for row in queue if row["id"] in reference]
        first = [row["id"] in wrong for row in queue[:100] if row["id"] in reference]
        print(
            f"  an error in {', '.join(labels)}: {len(wrong)} of {len(rows)} tweets, {sum(queued)} of them queued; "
            f"{sum(first)} of the {len(first)} that are in its first 100"
        )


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
        queue = review_queue.read(db, settings.doubt_below, limit=1_000_000).rows
        rows = db.rows(f"SELECT id, {', '.join(LABELS)} FROM tweets_enriched")
    errors(queue, [row for row in rows if row["id"] in reference], reference)
    queued = [load_dossier(home, settings.accounts, row["id"]) for row in queue if row["id"] in reference]
    dossiers = [dossier for dossier in queued if dossier.row["checker_status"] != "ok"]
    print(f"Of the file's {len(reference):,} tweets, {len(queued)} are in the review queue, {len(dossiers)} flagged")
    if queued:
        report("The whole queue", queued, reference, probabilities=True)
    if dossiers:
        report("Flagged", dossiers, reference, probabilities=True)
        report("Flagged, without probabilities", dossiers, reference, probabilities=False)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
