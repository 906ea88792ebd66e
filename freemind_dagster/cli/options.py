"""Every setting as a flag, generated from `Settings`."""

import inspect
import json
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from importlib import metadata
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from freemind_dagster.cli.output import say
from freemind_dagster.domain import bundle
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.settings import SECRETS, Settings, flag, load_settings, variable

Command = Callable[..., None]

FLAGS = [name for name in Settings.model_fields if name not in SECRETS]
READING = ("timezone", "date_order")
# What the help of a command that runs the pipeline lists.
RUNNING = [name for name in FLAGS if not name.startswith(("suggestion_", "reviewer", "doubt_"))]
LABELLING = (
    *("backend", "base_url", "model", "mode", "concurrency", "agent_models", "prompts", "context_tokens"),
    *("answer_tokens", "thinking", "request_fields", "timeout", "patience", "cascade", "cascade_steps", "blend"),
    *("dask_address", "examples"),
)

FirstDay = Annotated[str | None, typer.Option("--from", metavar="DAY", help="Only days from this one, as YYYY-MM-DD.")]
LastDay = Annotated[str | None, typer.Option("--to", metavar="DAY", help="Only days up to this one, included.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print a list of objects.")]
Verbatim = Annotated[
    bool, typer.Option("--verbatim", help="In CSV, put no apostrophe before a text that looks like a formula.")
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Don't ask first.")]


def confirm(question: str, yes: bool) -> None:
    try:
        agreed = yes or typer.confirm(question, err=True)
    except typer.Abort:
        agreed = False
    if not agreed:
        raise FreeMindError("Nothing was changed. To go ahead without being asked, add --yes.")


def as_variables(settings: Settings) -> dict[str, str]:
    """What a child process needs to get the same settings: the home, and whatever came from a flag."""
    unflagged = load_settings(home=settings.home)
    flagged = ["home", *(name for name in FLAGS if getattr(settings, name) != getattr(unflagged, name))]
    values = {variable(name): getattr(settings, name) for name in flagged}
    return {name: json.dumps(value) if isinstance(value, tuple) else str(value) for name, value in values.items()}


def with_settings(*shown: str) -> Callable[[Command], Command]:
    """Give a command its first parameter, `settings`. It takes every flag; its help lists --home and those `shown`."""

    def decorate(command: Command) -> Command:
        own = dict(inspect.signature(command).parameters)
        del own["settings"]
        wants_context = own.pop("context", None) is not None

        @wraps(command)
        def wrapper(context: typer.Context, **arguments: Any) -> None:
            settings = load_settings(**_gather_flags(context, arguments))
            _warn_of_unfinished_rebuild(settings)
            try:
                command(settings, **arguments, **({"context": context} if wants_context else {}))
            except KeyboardInterrupt as interrupt:
                if notes := getattr(interrupt, "__notes__", None):  # what was interrupted says how to go on
                    raise FreeMindError(notes[-1]) from None
                raise

        return _sign(wrapper, list(own.values()), shown)

    return decorate


def _warn_of_unfinished_rebuild(settings: Settings) -> None:
    from freemind_dagster.storage.home import Home

    with suppress(OSError):  # the command has its own words for a home that can't be read
        if Home(settings.home).rebuild_is_unfinished():
            say("Warning: a rebuild is unfinished. Until one ends, commands use the earlier warehouse.")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"freemind {metadata.version('freemind')} (commit {bundle.commit()})")
        raise typer.Exit


_Version = Annotated[
    bool, typer.Option("--version", help="Print the version and the commit.", is_eager=True, callback=_show_version)
]


def flags_before_the_command() -> Command:
    """So that `freemind --home X run` means what `freemind run --home X` does."""

    def remember(context: typer.Context, version: _Version = False, **flags: Any) -> None:
        _gather_flags(context, flags)

    return _sign(remember, [inspect.signature(remember).parameters["version"]], ())


def _gather_flags(context: typer.Context, arguments: dict[str, Any]) -> dict[str, Any]:
    """Move the settings' flags out of `arguments`, and add them to those given earlier on the line."""
    flags: dict[str, Any] = context.ensure_object(dict)
    flags.update({name: value for name in FLAGS if (value := arguments.pop(name)) is not None})
    return flags


def _sign(function: Command, own: list[inspect.Parameter], shown: tuple[str, ...]) -> Command:
    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [
        inspect.Parameter("context", keyword, annotation=typer.Context),
        *(parameter.replace(kind=keyword) for parameter in own),
        *(inspect.Parameter(name, keyword, default=None, annotation=_option(name, shown)) for name in FLAGS),
    ]
    function.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    function.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return function


def _option(name: str, shown: tuple[str, ...]) -> Any:
    field = Settings.model_fields[name]
    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    option = typer.Option(
        flag(name),
        help=field.description,
        metavar="|".join(choices) or "VALUE",
        show_default=default_text(field) or False,
        hidden=name not in ("home", *shown),
        rich_help_panel="Settings",
    )
    return Annotated[str | None, option]


def default_text(field: FieldInfo) -> str:
    default = field.get_default(call_default_factory=True)
    return ",".join(default) if isinstance(default, tuple) else "" if default in (None, {}) else str(default)
