"""`freemind forget`"""

from typing import Annotated

import typer

from freemind_dagster.cli.options import Yes, confirm, with_settings
from freemind_dagster.cli.output import print_facts, say
from freemind_dagster.cli.summary import show_summary
from freemind_dagster.defs.engine import DagsterEngine
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.progress import counted
from freemind_dagster.domain.tweet import handle_key
from freemind_dagster.pipeline.lifecycle import forgetting, operations
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import forgotten


@with_settings()
def forget(
    settings: Settings,
    author: Annotated[str, typer.Option(metavar="HANDLE", help="The person's handle, with or without @.")],
    yes: Yes = False,
) -> None:
    """Erase a person's tweets for good, and keep them out of later imports."""
    if not handle_key(author):
        raise InputError("--author: give a handle, such as @someone.")
    home = Home(settings.home)

    def ask(traces: forgetting.Traces) -> None:
        if traces.sources:
            _print_plan(home, traces)
            confirm("Erase this for good?", yes)
        else:
            print(f"No tweet by {author} is in {home.root}.")
            confirm("Keep this handle out of later imports?", yes)

    traces, summary = operations.forget(settings, DagsterEngine(settings), say, author, ask)
    if traces.sources:
        print(f"Erased {counted(len(traces.ids), 'tweet')}. Later imports will leave this person out.")
        if summary:
            show_summary(summary, settings)
        else:
            print("The next `freemind run` relabels the tweets whose context has changed.")


def _print_plan(home: Home, traces: forgetting.Traces) -> None:
    authors = ", ".join(f"{count:,} from @{handle}" for handle, count in traces.handles.most_common())
    kept = [str(file) for file in sorted(home.kept.glob("*.duckdb"))]
    print("This will erase, from every table:")
    print_facts(
        [
            ("Tweets", f"{len(traces.ids):,} ({authors}), retweets of them included"),
            ("Contexts", f"their text in the context of {counted(len(traces.neighbours), 'other tweet')}"),
            ("Sources", "their rows in the copies of " + ", ".join(entry.name for entry in traces.sources.values())),
            ("Journal", f"{forgotten.count_entries(home.journal, traces.ids):,} entries"),
            ("Inbox", ", ".join(file.name for file in traces.inbox) or "no file"),
            ("Dagster", "the history of runs, whose previews quote tweets"),
            ("Not erased", ", ".join(["other people's tweets that mention them", "files outside the home", *kept])),
        ]
    )
