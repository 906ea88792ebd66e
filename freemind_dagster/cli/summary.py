"""A run's summary, as the commands that change a home print it."""

from collections.abc import Mapping

from freemind_dagster.cli.output import harmless, print_facts
from freemind_dagster.domain.labels import LABELS
from freemind_dagster.domain.progress import counted
from freemind_dagster.domain.results import Summary
from freemind_dagster.settings import Settings

_IDS_SHOWN = 5


def show_summary(summary: Summary, settings: Settings) -> None:
    if not summary.results and not summary.waiting_days:
        print(f"There are no tweets in {settings.home}. Give `freemind run` an export, or drop one in its inbox/.")
        return
    if not summary.published:
        print("Nothing to do: no day has changed" + (" in this period." if summary.waiting_days else "."))
    by_model, by_rule, rejected = summary.labelled, summary.labelled_by_rule, summary.rejected
    facts: list[tuple[str, object]] = [
        ("Rows read", f"{summary.rows_read:,}"),
        ("Duplicates", f"{summary.duplicates:,}"),
        *(("Copies differ", copies) for copies in summary.differing_copies),
        ("Rejected", f"{rejected:,}" + (" (see the table rejected_rows)" if rejected else "")),
        ("Labelled", f"{by_model + by_rule:,} ({by_model:,} by {summary.model}, {by_rule:,} operator replies)"),
    ]
    if summary.restored:
        facts.append(("Restored", f"{summary.restored:,} with the paid labels that the journal holds"))
    if summary.published and (usage := summary.usage):
        facts.append(("Requests", f"{usage['requests']:,} sent, {usage['cache_hits']:,} answered from the journal"))
        facts += _cascade_facts(usage)
    if summary.left_alone:
        kept = f"{summary.left_alone:,} labelled otherwise, {summary.stale:,} of them stale"
        facts.append(("Left alone", f"{kept}; --relabel replaces them"))
    if summary.waiting_days:
        facts.append(("Waiting", f"{counted(summary.waiting_days, 'changed day')}, for a later run"))
    checked = ", ".join(f"{count:,} {status}" for status, count in summary.statuses.items())
    facts.append(("Checked", f"{counted(summary.tweets, 'tweet')} in all: {checked}"))
    for flag, ids in summary.safety_flags.items():
        newest = ", ".join(ids[::-1][:_IDS_SHOWN]) + (", ..." if len(ids) > _IDS_SHOWN else "")
        facts.append(("Read now", f"{counted(len(ids), 'tweet')} flagged {flag}: {harmless(newest)}"))
    if summary.results:
        facts.append(("Results", f"{summary.results} (table tweets_enriched)"))
    print_facts(facts)


def _cascade_facts(usage: Mapping[str, float | None]) -> list[tuple[str, object]]:
    if (saved := usage.get("requests_saved")) is None:
        return []
    share = saved / max(saved + (usage["requests"] or 0), 1)
    facts: list[tuple[str, object]] = [("Cascade", f"{saved:,} requests saved by the built-in labeller ({share:.0%})")]
    if audited := usage.get("audited_tweets"):
        agreements = ", ".join(f"{label} {usage[f'audited_{label}']:.2f}" for label in LABELS)
        facts.append(("Audit", f"agreement with the LLM, estimated on {audited:,} fresh tweets: {agreements}"))
    return facts
