"""The `freemind` command."""

import importlib
import io
import os
import sys

import typer

from freemind_dagster.cli.options import flags_before_the_command
from freemind_dagster.cli.output import say
from freemind_dagster.domain import shortages
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.machine import tune_collector

# Each is a module of `commands`, with a function or a group of commands of the same name.
COMMANDS = (
    *("run", "fetch", "label", "inspect", "sql", "export", "ui", "dashboard", "doctor", "plan", "status"),
    *("cases", "triage", "incidents", "brief", "trends", "review", "explain", "debate", "rules"),
    *("evaluate", "compare", "train", "models", "sources", "rebuild", "forget", "backup", "restore"),
)


def build_app(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback(help="Turn an export of tweets sent to Free into checked labels.")(flags_before_the_command())
    for name in names:
        command = getattr(importlib.import_module(f"{__package__}.commands.{name}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main() -> None:
    tune_collector()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # whatever the locale, a tweet may hold an emoji
    # Loading only the command that is asked for keeps the quick ones quick.
    named = tuple(name for name in COMMANDS if name in sys.argv[1:]) if sys.argv[1:2] != ["--help"] else ()
    if sys.argv[1:] == ["--version"]:
        named = ("label",)
    try:
        with shortages.explained():
            build_app(named or COMMANDS)(prog_name="freemind")
    except FreeMindError as error:
        say(f"Error: {error}")
        sys.exit(error.exit_code)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        say(f"Error: {error}")
        sys.exit(1)
