"""`freemind debate`"""

from dataclasses import asdict
from typing import Annotated, Literal

import typer

from freemind_dagster.cli.options import with_settings
from freemind_dagster.cli.output import print_facts, print_table, say, to_json
from freemind_dagster.domain.errors import InputError
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home


@with_settings(
    *("backend", "base_url", "model", "reviewer", "doubt_below"),
    *("debate_panel", "debate_rounds", "debate_budget", "debate_silence_seconds"),
)
def debate(
    settings: Settings,
    tweet_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="A tweet's id, or a debate's. Without one, list the debates.")
    ] = None,
    strategy: Annotated[
        Literal["debate", "vote"] | None, typer.Option(help="`vote` skips the discussion and the judge: 3 requests.")
    ] = None,
    new: Annotated[bool, typer.Option("--new", help="Open another debate, instead of resuming the last.")] = False,
    decide: Annotated[
        str | None,
        typer.Option(
            metavar="ANSWER",
            help="Answer a waiting verdict: approve, reject, more, 'clarify QUESTION' or 'override LABEL=VALUE...'.",
        ),
    ] = None,
    stop: Annotated[bool, typer.Option("--stop", help="Stop the debate, wherever it is conducted.")] = False,
    replay: Annotated[bool, typer.Option("--replay", help="Print the transcript, and ask nothing.")] = False,
    disputed: Annotated[
        bool, typer.Option("--disputed", help="Debate fails and doubtful grave tweets, within --debate-budget.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the transcript or the list as one object.")] = False,
) -> None:
    """Have three experts and a judge debate a tweet's labels, then validate their verdict."""
    from freemind_dagster.cli import debate_dialogue

    home = Home(settings.home)
    modes = {"--new": new, "--decide": decide is not None, "--stop": stop, "--replay": replay, "--disputed": disputed}
    given = [name for name, value in modes.items() if value]
    if len(given) > 1 or (strategy and given not in ([], ["--new"])):
        raise InputError(f"{' and '.join([*given, *['--strategy'] * bool(strategy)])} don't go together. Give one.")
    if (disputed and tweet_id) or (tweet_id is None and not disputed and (given or strategy)):
        raise InputError("Give a tweet's id, as in `freemind debate ID`, or --disputed without one.")
    home.require()
    if disputed:
        _debate_disputed(settings, home, as_json)
    elif tweet_id is None:
        _list(home, as_json)
    else:
        sitting = debate_dialogue.Sitting(settings, home, as_json)
        if stop or replay:
            sitting.replay(tweet_id, stop=stop)
        elif decide is not None:
            sitting.decide(tweet_id, decide)
        else:
            sitting.hold(tweet_id, strategy, new=new)


def _debate_disputed(settings: Settings, home: Home, as_json: bool) -> None:
    from freemind_dagster.debate.disputed import debate_disputed

    if not settings.debate_budget:
        raise InputError("Say how many requests may be spent, with --debate-budget. A debate takes 7 to about 20.")
    report = debate_disputed(settings, home, say)
    if as_json:
        print(to_json(vars(report)))
        return
    states = ", ".join(f"{count} {state}" for state, count in report.states.items())
    print_facts([("Debates", states or "none"), ("Requests", report.requests), ("Tweets left", report.left)])


def _list(home: Home, as_json: bool) -> None:
    from freemind_dagster.debate import figures, record

    transcripts = record.every(home.journal)
    columns = ("debate", "tweet", "opened", "strategy", "state", "rounds", "requests")
    rows = [
        (t.id, t.opened.tweet_id, t.opened.at.date(), t.opened.strategy, t.state, t.rounds_done, t.requests)
        for t in transcripts
    ]
    found = figures.summarise(transcripts)
    if as_json:
        print(to_json({"debates": [dict(zip(columns, row, strict=True)) for row in rows], "figures": asdict(found)}))
        return
    if not rows:
        print("There has been no debate. Start one with `freemind debate ID`.")
        return

    def shown(value: float | None, form: str) -> str:
        return "unknown" if value is None else form.format(value)

    print_table(columns, rows)
    print()
    print_facts(
        [
            ("Rounds to consensus", f"{shown(found.rounds_to_consensus, '{:.1f}')} ({found.unanimous} reached it)"),
            ("Hallucination rate", shown(found.hallucination_rate, "{:.0%}")),
            ("Approval rate", f"{shown(found.approval_rate, '{:.0%}')} ({found.decided} decided)"),
            ("Decision time", shown(found.decision_seconds, "{:.0f} s (median)")),
        ]
    )
