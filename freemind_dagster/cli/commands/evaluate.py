"""`freemind evaluate`"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from freemind_dagster.cli.options import with_settings
from freemind_dagster.cli.output import harmless, print_table, say, to_json
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.labels import Labels
from freemind_dagster.evaluation import tables
from freemind_dagster.ingest.labels_file import LabelsFile, read_labels
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.queries import labelled_tweets
from freemind_dagster.storage.queries.published_tables import published
from freemind_dagster.storage.warehouse import declared

if TYPE_CHECKING:
    from freemind_dagster.evaluation.scoring import Report, StrategyResult

_TEXT_SHOWN = 240
_DEBATED = 50


@with_settings("backend", "base_url", "model", "debate_panel", "debate_rounds")
def evaluate(
    settings: Settings,
    file: Annotated[
        Path, typer.Argument(metavar="LABELS.csv", help="CSV or xlsx with id, and the five labels or declared ones.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print one object.")] = False,
    html: Annotated[Path | None, typer.Option("--html", metavar="FILE", help="Also write a page with plots.")] = None,
    strategies: Annotated[
        bool, typer.Option("--strategies", help="Instead, compare one model, a vote and a debate, with their cost.")
    ] = False,
    limit: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="How many tweets --strategies debates.", show_default=str(_DEBATED)),
    ] = None,
) -> None:
    """Score the stored labels of customers' tweets against a file of reference labels."""
    from freemind_dagster.evaluation import scoring

    if html and html.suffix.lower() not in (".html", ".htm"):  # or a slip would overwrite the labels
        raise InputError(f"--html {html}: give a file whose name ends in .html.")
    if html and strategies:
        raise InputError("--html shows the stored labels, so it doesn't go with --strategies. Use --json.")
    if limit and not strategies:
        raise InputError("--limit goes with --strategies. Without it, every tweet of the file is scored.")
    home = Home(settings.home)
    with published(home) as db:
        known, declarations = labelled_tweets.ids(db), () if strategies else declared.of(db)
    reference = read_labels(file, known, declarations)
    if strategies:
        _compare(settings, reference, limit or _DEBATED, as_json)
        return
    of_five = scoring.evaluate(home, reference.labels) if reference.labels else None
    report = scoring.with_declared(of_five, home, reference.declared)
    report.warnings[:0] = reference.warnings
    if html:
        _write_page(report, html)
    if as_json:
        print(to_json(asdict(report)))
    else:
        _print(report)
    for warning in report.warnings:
        say(f"Warning: {warning}")


def _compare(settings: Settings, reference: LabelsFile, limit: int, as_json: bool) -> None:
    from freemind_dagster.agents.teaching import fit_to_guide
    from freemind_dagster.debate.comparison import compare
    from freemind_dagster.evaluation.scoring import scorable, score_strategy

    for warning in reference.warnings:
        say(f"Warning: {warning}")
    home = Home(settings.home)
    rows = scorable(home, reference.labels)
    customers = {row["id"]: Labels.model_validate(fit_to_guide(reference.labels[row["id"]])) for row in rows}
    results: dict[str, StrategyResult] = {
        name: score_strategy(rows, reference.labels, trial.labels, trial.requests)
        for name, trial in compare(settings, home, customers, limit, say).items()
    }
    if as_json:
        print(to_json({name: asdict(result) for name, result in results.items()}))
    else:
        print_table(*tables.strategies(results))


def _write_page(report: "Report", path: Path) -> None:
    from freemind_dagster.evaluation.page import page

    try:
        path.write_text(page(report), encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path} can't be written: {error.strerror}. Give another path to --html.") from None
    say(f"Wrote {path}")


def _print(report: "Report") -> None:
    print(harmless(tables.subject(report)), end="\n\n")
    print_table(*tables.figures(report))
    for label, result in report.labels.items():
        print(f"\n{label}: {tables.summary(result)}")
        for table in (tables.classes(result), tables.confusion(result)):
            print()
            print_table(*table)
    if report.worst_errors:
        print("\nWorst errors")
    for mistake in report.worst_errors:
        text = mistake.full_text[:_TEXT_SHOWN] + "…" * (len(mistake.full_text) > _TEXT_SHOWN)
        print(f"\n{harmless(mistake.id)}: {tables.differences(mistake)}\n  {harmless(text)}")
