"""`freemind forget`"""

from typing import Annotated

import typer

from freemind_dagster.cli.materialise import erase, locked_run, materialise
from freemind_dagster.cli.options import Yes, confirm, with_settings
from freemind_dagster.cli.output import print_facts
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.tweet import handle_key
from freemind_dagster.pipeline import erasure
from freemind_dagster.pipeline.progress import counted
from freemind_dagster.settings import Settings
from freemind_dagster.storage import forgotten, tweets
from freemind_dagster.storage.home import Home


@with_settings()
def forget(
    settings: Settings,
    author: Annotated[str, typer.Option(metavar="HANDLE", help="The person's handle, with or without @.")],
    yes: Yes = False,
) -> None:
    """Erase a person's tweets for good, and keep them out of later imports."""
    if not handle_key(author):
        raise InputError("--author: give a handle, such as @someone.")
    Home(settings.home).require()
    with locked_run(settings) as run:
        home = run.home
        with home.warehouse.read() as db:
            people = forgotten.People.named([author], tweets.user_ids(db, author))
        traces = erasure.find(home, people)
        if not traces.sources:
            print(f"No tweet by {author} is in {home.root}.")
            confirm("Keep this handle out of later imports?", yes)
            forgotten.add(home.journal, people, erased=True)
            return
        with home.own_dagster():
            _print_plan(home, traces)
            confirm("Erase this for good?", yes)
            forgotten.add(home.journal, people)
        erase(settings, home)
        print(f"Erased {counted(len(traces.ids), 'tweet')}. Later imports will leave this person out.")
        if run.labeller.costly:
            print("The next `freemind run` relabels the tweets whose context has changed.")
        else:
            materialise(run)


def _print_plan(home: Home, traces: erasure.Traces) -> None:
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
