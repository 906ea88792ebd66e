"""`freemind label`"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from freemind_dagster import api
from freemind_dagster.cli.options import LABELLING, AsJson, Verbatim, with_settings
from freemind_dagster.cli.output import harmless, print_json_list, print_table, say
from freemind_dagster.domain.errors import FreeMindError, InputError
from freemind_dagster.domain.progress import counted
from freemind_dagster.domain.results import LabelledText
from freemind_dagster.settings import Settings

_TEXT_SHOWN = 80


@with_settings(*LABELLING)
def label(
    settings: Settings,
    texts: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]...", help="Each in quotes.")] = None,
    as_json: AsJson = False,
    file: Annotated[Path | None, typer.Option(metavar="FILE", help="Instead, a CSV, xlsx or JSON table.")] = None,
    column: Annotated[str | None, typer.Option(metavar="NAME", help="The table's column of texts.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The table with its labels: .csv, .xlsx, .parquet or .jsonl.")
    ] = None,
    verbatim: Verbatim = False,
) -> None:
    """Label texts, or a column of any table. Imports nothing."""
    if texts and not (file or column or out or verbatim):
        _show(api.label(texts, say=say, **dict(settings)), as_json)
    elif file and column and out and not (texts or as_json):
        _label_file(settings, file, column, out, verbatim)
    else:
        raise InputError(
            'Give texts, as in `freemind label "plus de fibre" --json`, or else all of --file, --column and --out.'
        )


def _show(results: list[LabelledText], as_json: bool) -> None:
    if as_json:
        print_json_list(map(asdict, results))
        return
    columns = [*(name for name in results[0].columns if not name.endswith("_confidence")), "text"]
    short = (
        asdict(one) | {"confidence": one.confidence and round(one.confidence, 2), "text": one.text[:_TEXT_SHOWN]}
        for one in results
    )
    print_table(columns, ([row[name] for name in columns] for row in short))


def _label_file(settings: Settings, file: Path, column: str, out: Path, verbatim: bool) -> None:
    from freemind_dagster.exports.labelled_table import write_labelled

    answers = out.with_name(f"{out.name}.answers.sqlite")
    kept = f"The model's answers are in {answers}: the same command asks only for those that it lacks."
    try:
        count = write_labelled(
            file,
            column,
            out,
            lambda texts: api.label(texts, answers=answers, say=say, **dict(settings)),
            say,
            verbatim=verbatim,
        )
    except KeyboardInterrupt:
        raise FreeMindError(f"Interrupted: {out} was not written.") from None
    finally:
        if answers.exists() and settings.backend != "local":
            say(kept)
    print(harmless(f"Wrote {counted(count, 'row')} to {out}"))
