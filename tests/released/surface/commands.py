"""The command line: every command, with its arguments and flags."""

import math
from enum import EnumType
from typing import Literal, get_args, get_origin

import typer

from freemind_dagster.cli.main import build_app
from tests.released.surface.values import interval


def commands():
    return dict(_walk("freemind", typer.main.get_command(build_app())))


def _walk(name, command):
    arguments = [param for param in command.params if param.param_type_name == "argument"]
    flags = [param for param in command.params if param.param_type_name == "option"]
    children = getattr(command, "commands", {})
    described = {
        # By place: an argument's name is never typed.
        "arguments": {place: _accepted(argument) for place, argument in enumerate(arguments, start=1)},
        "flags": {spelling: _accepted(flag) for flag in flags for spelling in (*flag.opts, *flag.secondary_opts)},
        "required": [
            *(place for place, argument in enumerate(arguments, start=1) if argument.required),
            *(flag.opts[0] for flag in flags if flag.required),
            *(["a subcommand"] if children and not command.invoke_without_command else []),
        ],
    }
    yield name, {key: value for key, value in described.items() if value}
    for word, child in children.items():
        yield from _walk(f"{name} {word}", child)


def _accepted(param):
    if getattr(param, "is_flag", False):
        return {"takes": ["nothing"]}
    accepted = {"takes": ["one", "many"] if param.multiple or param.nargs == -1 else ["one"]}
    choices, low, high = _limits(param)
    if choices:
        accepted["choices"] = [str(getattr(choice, "value", choice)) for choice in choices]
    if (low, high) != (None, None):
        accepted["range"] = interval(-math.inf if low is None else low, math.inf if high is None else high)
    if isinstance(param.default, str | int | float):
        accepted["default"] = param.default
    return accepted


def _limits(param):
    if hasattr(param, "type"):  # an older Typer, built on Click's types
        return [getattr(param.type, name, None) for name in ("choices", "min", "max")]
    annotation = param.type_descriptor.annotation
    if get_origin(annotation) is list:
        [annotation] = get_args(annotation)
    choices = (
        annotation if isinstance(annotation, EnumType) else get_origin(annotation) is Literal and get_args(annotation)
    )
    return choices, getattr(param, "min", None), getattr(param, "max", None)
