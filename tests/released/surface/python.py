"""The public Python names, with their signatures and attributes."""

import ast
import dataclasses
import importlib.util
import inspect
import pkgutil
import subprocess
import sys
import tomllib
from pathlib import Path

from pydantic import BaseModel

import freemind_dagster
from tests.released.surface.values import accepted

PACKAGE = "freemind_dagster"
_CHECKOUT = Path(freemind_dagster.__file__).parents[1]

# Those that the docs or a home's files name. Whatever is in an `__all__` is found without being listed.
_NAMES = (
    "storage.home.Home",
    "settings.load_settings",
    "domain.labels.Labels",
    "domain.answers.Question",
    "definitions.defs",
    "defs.days.DAYS",
    "defs.event_log.PooledEventLog",
)
_WHOLE_MODULES = ("classifier.training", "classifier.store", "classifier.examples")
_RUN_WITH_M = (PACKAGE, f"{PACKAGE}.classifier.rebuild")


def public_names():
    """What a release made now would promise."""
    names = [f"{PACKAGE}.{name}" for name in _NAMES]
    for module in _WHOLE_MODULES:
        names += [f"{PACKAGE}.{module}.{name}" for name in _defined_in(f"{PACKAGE}.{module}")]
    for file in sorted((_CHECKOUT / PACKAGE).rglob("*.py")):
        if "\n__all__" in file.read_text(encoding="utf-8"):
            module = ".".join(file.relative_to(_CHECKOUT).with_suffix("").parts).removesuffix(".__init__")
            names += [f"{module}.{name}" for name in importlib.import_module(module).__all__]
    return names


def python(names):
    """Those of these names that exist, wherever they are now defined."""
    found = {}
    for name in names:
        try:
            value = pkgutil.resolve_name(name)
        except (ImportError, AttributeError):
            continue
        found[name] = _described(value)
        module, _, last = name.rpartition(".")
        if last in getattr(sys.modules[module], "__all__", ()):
            found[name]["in___all__"] = True
    return found


def entry_points():
    project = tomllib.loads((_CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    usage = subprocess.run([sys.executable, "-m", PACKAGE, "sql", "--help"], cwd=_CHECKOUT, capture_output=True)
    # Running the second would rewrite the shipped model.
    runs = (b"freemind sql" in usage.stdout, "__main__" in _source(_RUN_WITH_M[1]))
    return {
        "distribution": project["name"],
        "extras": list(project["optional-dependencies"]),
        # An installed script goes on naming its function after a `git pull`.
        "scripts": {name: target for name, target in project["scripts"].items() if pkgutil.resolve_name(target)},
        "python -m": [module for module, works in zip(_RUN_WITH_M, runs, strict=True) if works],
    }


def _source(module):
    spec = importlib.util.find_spec(module)
    return Path(spec.origin).read_text(encoding="utf-8") if spec else ""


def _defined_in(module):
    names = []
    for node in ast.parse(_source(module)).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.append(node.name)
        elif isinstance(node, ast.Assign):
            names += [target.id for target in node.targets]
        elif isinstance(node, ast.AnnAssign):
            names.append(node.target.id)
    return [name for name in names if not name.startswith("_")]


def _described(value):
    if inspect.isclass(value):
        return _class(value)
    if inspect.isroutine(value):
        return _signature(value)
    public = next(kind.__name__ for kind in type(value).__mro__ if not kind.__name__.startswith("_"))
    return {"is_a": ["Path" if isinstance(value, Path) else public]}


def _class(cls):
    foreign = [base for base in cls.__mro__ if not base.__module__.startswith(PACKAGE)]
    inherited = {name for base in foreign for name in dir(base)}
    own = [name for name in dir(cls) if not name.startswith("_") and name not in inherited]
    methods = [name for name in own if inspect.isroutine(getattr(cls, name))]
    attributes = {*own, *_instance_attributes(cls)} - {*methods, *inherited}
    described = {
        "is_a": [base.__name__ for base in foreign[:1] if base.__name__ not in ("object", "ABC")],
        **({} if inspect.isabstract(cls) else _signature(cls)),
        "attributes": sorted(name for name in attributes if not name.startswith("_")),
        "methods": {name: _signature(getattr(cls, name)) for name in methods},
        "fields": accepted(cls) if issubclass(cls, BaseModel) else {},
        "unpacks_to": len(getattr(cls, "_fields", ())),
    }
    return {key: value for key, value in described.items() if value}


def _instance_attributes(cls):
    for base in cls.__mro__:
        if base.__module__.startswith(PACKAGE):
            yield from inspect.get_annotations(base)
            if not dataclasses.is_dataclass(base) and not issubclass(base, tuple):
                for node in ast.walk(ast.parse(inspect.getsource(base))):
                    if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                        yield from [node.attr] if ast.unparse(node.value) == "self" else []


def _signature(function):
    given = [param for param in inspect.signature(function).parameters.values() if param.name != "self"]
    named = [param for param in given if param.kind not in (param.VAR_POSITIONAL, param.VAR_KEYWORD)]
    described = {
        "positional": [
            "*" if param.kind == param.VAR_POSITIONAL else param.name
            for param in given
            if param.kind <= param.VAR_POSITIONAL
        ],
        "keywords": [
            "**" if param.kind == param.VAR_KEYWORD else param.name
            for param in given
            if param.kind not in (param.POSITIONAL_ONLY, param.VAR_POSITIONAL)
        ],
        "required": [param.name for param in named if param.default is param.empty],
        "defaults": {param.name: param.default for param in named if isinstance(param.default, str | int | float)},
    }
    return {key: value for key, value in described.items() if value}
