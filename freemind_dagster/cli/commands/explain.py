"""`freemind explain`"""

from collections.abc import Iterator
from typing import Annotated

import typer

from freemind_dagster.cli.options import with_settings
from freemind_dagster.cli.output import harmless, print_facts, to_json
from freemind_dagster.domain.trace import Trace
from freemind_dagster.domain.tweet import byline
from freemind_dagster.rules import wording
from freemind_dagster.rules.dossier import load_dossier
from freemind_dagster.rules.findings import Inquiry, Ruling, in_words
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home

TweetId = Annotated[str, typer.Argument(metavar="ID", help="The tweet's id.")]


@with_settings()
def explain(
    settings: Settings,
    tweet_id: TweetId,
    formulas: Annotated[bool, typer.Option("--formulas", help="Show each clause's formula too.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one object.")] = False,
) -> None:
    """Say why a tweet has its labels, and which labels the solver proposes. Needs no model server."""
    dossier = load_dossier(Home(settings.home), settings.accounts, tweet_id)
    row, inquiry = dossier.row, dossier.inquire()
    trace = Trace.model_validate_json(row["a2a_trace"])
    if as_json:
        known = {name: row[name] for name in ("id", "checker_status", "label_source")}
        labels = {"labels": dossier.labels, "answers": dossier.answers, "facts": dossier.facts._asdict()}
        print(to_json({**known, **labels, "trace": trace.model_dump(), **inquiry.model_dump()}))
        return
    print_facts(
        [
            ("Tweet", f"{row['id']}, by {byline(row['screen_name'], 'an unknown author')} on {row['day']}"),
            ("Text", row["full_text"]),
            *([("In reply to", row["ctx_before"])] if row["ctx_before"] else []),
            ("Agents", in_words(dossier.answers)),
            *((f"Invalid {agent}", output.error) for agent, output in trace.invalid.items()),
            ("Checker", "; ".join(wording.checker_steps(trace)) or "no rule fired"),
            ("Labels", in_words(dossier.labels)),
            ("Status", f"{row['checker_status']} (label_source {row['label_source']})"),
        ]
    )
    print("", *map(harmless, _dialogue(inquiry)), sep="\n")
    if inquiry.ruling:
        print("", *gate_lines(inquiry.ruling, formulas), sep="\n")
    proposal = in_words(inquiry.standing) if inquiry.standing else f"none stood in {len(inquiry.turns)} turns"
    print(f"\nProposal: {proposal}")


def _dialogue(inquiry: Inquiry) -> Iterator[str]:
    for number, turn in enumerate(inquiry.turns, start=1):
        yield f"{number:>2}. Sherlock : {in_words(turn.labels)} ({wording.likelihood(turn)})"
        yield from (f"    Watson   : {line}" for line in wording.refutation(turn))


def gate_lines(ruling: Ruling, formulas: bool = False) -> Iterator[str]:
    yield f"Gate: {'accepted' if ruling.accepted else 'refused'} ({ruling.counts})"
    for query in ruling.queries:
        yield f"  query   {harmless(wording.query(query))}"
    for clause in ruling.clauses:
        state = "broken" if clause in ruling.broken else "met"
        yield f"  {state:<7} {clause.name} : {clause.formula if formulas else clause.french}"
