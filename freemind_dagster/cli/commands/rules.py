"""`freemind rules`"""

from typing import Annotated

import typer

from freemind_dagster.cli.options import with_settings
from freemind_dagster.cli.output import print_table, say
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.settings import Settings

rules = typer.Typer(no_args_is_help=True, help="List the checker's rules as logical clauses, or prove them consistent.")


@rules.command("list")
@with_settings()
def list_clauses(
    settings: Settings,
    formulas: Annotated[bool, typer.Option("--formulas", help="Show each clause's formula instead.")] = False,
) -> None:
    """List the clauses."""
    from freemind_dagster.rules.clauses import constraints
    from freemind_dagster.rules.logic import Logic

    logic = Logic()
    clauses = [each.clause for each in constraints(logic, logic.labels)]
    print_table(
        ("clause", "kind", "says"),
        ((c.name, "blocking" if c.blocking else "warning", c.formula if formulas else c.french) for c in clauses),
    )


@rules.command()
@with_settings()
def verify(
    settings: Settings,
    witnesses: Annotated[bool, typer.Option("--witnesses", help="Show the example that proves each claim.")] = False,
) -> None:
    """Prove that the rules are consistent, and that the checker follows them."""
    from freemind_dagster.rules import verification

    say(f"Running the checker on all {verification.COMBINATIONS:,} combinations of answers and context")
    proofs = [*verification.prove_rules(), *verification.prove_agreement(verification.observe())]
    for claim, holds, example in proofs:
        print(f"{'proved' if holds else 'FAILED'}  {claim}")
        if example and (witnesses or not holds):
            print(f"        {'for example' if holds else 'counter-example'}: {example}")
    if failed := sum(not proof.holds for proof in proofs):
        raise FreeMindError(
            f"{failed} of {len(proofs)} claims fail. Correct the rule in rules/checker.py or its clause in "
            "rules/clauses.py, or the declarations in domain/ that both use."
        )
    print(f"All {len(proofs)} claims are proved, over {verification.COMBINATIONS:,} combinations.")
