"""`freemind train`"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from freemind_dagster.cli.options import with_settings
from freemind_dagster.cli.output import print_table, say, to_json
from freemind_dagster.evaluation.tables import number
from freemind_dagster.settings import Settings

if TYPE_CHECKING:
    from freemind_dagster.evaluation.retraining import Outcome


@with_settings()
def train(
    settings: Settings,
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[LABELS.csv]", help="CSV or xlsx with id, and the five labels or declared ones."),
    ] = None,
    from_llm: Annotated[bool, typer.Option("--from-llm", help="Also learn the labels that an LLM gave.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Set aside the labels of earlier files.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Use the new model even if it is worse.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one object.")] = False,
) -> None:
    """Train the built-in labeller on your labels and reviews, for the next `run --relabel`."""
    from freemind_dagster.evaluation.retraining import learn

    outcome = learn(settings, file, say, from_llm=from_llm, replace_files=replace, force=force)
    if as_json:
        print(to_json(asdict(outcome)))
        return
    if outcome.sources:
        _show_five(outcome)
    if outcome.declared:
        _show_declared(outcome)


def _show_declared(outcome: "Outcome") -> None:
    print(
        "\n" * bool(outcome.sources)
        + "Declared labels, with their figures on those tweets, cross-validated by author:\n"
    )
    print_table(
        ("label", "examples", "tweets", "accuracy", "macro-F1", "model"),
        [
            (name, one.examples, one.tweets, number(one.accuracy), number(one.macro_f1), one.model)
            for name, one in outcome.declared.items()
        ],
    )
    print("\nNew tweets get these models. `freemind run --relabel` applies them to the stored labels.")
    for one in outcome.declared.values():
        if one.warning:
            say(f"Warning: {one.warning}")


def _show_five(outcome: "Outcome") -> None:
    print(
        "Learnt from the corpus and these tweets: {files:,} from labels files, {reviews:,} reviewed, {llm:,} labelled "
        "by an LLM, {unlabelled:,} unlabelled.".format(**outcome.sources)
    )
    if outcome.scored:
        print(f"\nOn {outcome.scored:,} labelled tweets, cross-validated by author:\n")
        print_table(
            ("figure", f"current ({outcome.current})", f"new ({outcome.new})"),
            [(name, number(outcome.current_figures[name]), number(new)) for name, new in outcome.new_figures.items()],
        )
        errors = ", ".join(f"{label} {number(error)}" for label, error in outcome.calibration.items())
        print(f"\nCalibration error of the new model: {errors}.")
    else:
        print("There is no labelled tweet to compare the models on. Give a labels file, or review some tweets.")
    print("\n" + _decision(outcome))


def _decision(outcome: "Outcome") -> str:
    if outcome.new == outcome.current:
        return f"Nothing new was learnt: {outcome.current} stays in use."
    if outcome.in_use == outcome.new:
        return f"{outcome.new} is now in use. `freemind run --relabel` applies it to the stored labels."
    if outcome.verdict == "unlearnable":
        return (
            f"Kept {outcome.current}: the new model agrees with these labels little better than chance.\n"
            "Check that each id is on its labels' row. No new labels were stored; --force overrides this."
        )
    return (
        f"Kept {outcome.current}: the new model is worse. To use it anyway: `freemind models use {outcome.new}`.\n"
        "Labels from files stay for the next training, unless it has --replace."
    )
