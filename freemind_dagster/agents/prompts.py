"""The prompts file: loading, validating and filling it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError

from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.brand import FREE, Brand
from freemind_dagster.domain.bundle import PROMPTS
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.labels import CHOICES, FIRST_LABELS, GRAVITY, MAX_SCORE, MIN_SCORE, Gravity

BUILT_IN = PROMPTS / "freemind_prompts.json"
FUSED = "fused"
CHARS_PER_TOKEN = 3.3  # a guess for French, until the model's own counts are in the journal
CONTEXT_FIELDS = ("ctx_before", "ctx_after", "ctx_refs")

_TEXT_FIELDS = ("full_text", *CONTEXT_FIELDS, "examples")
_GRAVITY_FIELDS = (*FIRST_LABELS, "gravity_base", "gravity_min", "gravity_max")
_PLACEHOLDER = re.compile(r"\{\{\s*([\w.-]+)\s*\}\}")
_VALUE_LISTS = {
    **{
        f"values.{label}": "\n".join(f"- {choice.name} : {choice.prompt}" for choice in choices)
        for label, choices in CHOICES.items()
    },
    "values.score_gravite": "\n".join(
        f"- {name} : {base}, de {low} à {high}" for name, (base, low, high) in GRAVITY.items()
    ),
}

# JSON has no multi-line strings, so a text may be a list of lines.
_Text = Annotated[
    str,
    StringConstraints(pattern=r"\S"),
    BeforeValidator(lambda v: "\n".join(v) if isinstance(v, list) and all(isinstance(x, str) for x in v) else v),
]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Global(_Section):
    system_header: _Text
    examples_header: str = ""


class _File(_Section):
    version: _Text
    shared: _Global = Field(alias="global")
    blocks: dict[str, _Text] = {}
    agents: dict[Literal["A1", "A2", "A3", "A4", "A5"], _Text] = {}
    fused: _Text | None = None


@dataclass(frozen=True)
class Prompts:
    path: Path
    version: str
    header: str
    examples_header: str
    blocks: Mapping[str, str]
    templates: Mapping[str, str]
    """By agent (`A1` to `A5`, or `fused`), with their blocks already in place."""

    def template(self, agent: str, *, with_examples: bool = False) -> str:
        if agent not in self.templates:
            raise InputError(f"{self.path} has no prompt for {agent}. Add it, as in {BUILT_IN}, or change --mode.")
        if with_examples and "examples" not in _PLACEHOLDER.findall(self.templates[agent]):
            raise InputError(f"{self.path}: {agent} has no place for --examples. Add {{{{examples}}}} to its prompt.")
        return self.templates[agent]


def load_prompts(path: Path | None = None, brand: Brand = FREE) -> Prompts:
    """The built-in prompts take the name of `brand`. A user's own file is left as it is written."""
    path = path or BUILT_IN
    file = _read(path, brand if path == BUILT_IN else FREE)
    blocks = {name: _insert(_VALUE_LISTS, text) for name, text in file.blocks.items()}
    shared = {f"blocks.{name}": text for name, text in blocks.items()} | _VALUE_LISTS

    def expand(where: str, text: str, fields: tuple[str, ...]) -> str:
        text = _insert(shared, text)
        used = _PLACEHOLDER.findall(text)
        if unknown := [name for name in used if name not in fields]:
            allowed = ", ".join((*fields, *shared))
            raise InputError(f"{path}: {where} can't use {{{{{unknown[0]}}}}}. Its placeholders are: {allowed}.")
        if fields and "full_text" not in used:
            raise InputError(f"{path}: {where} never shows the tweet. Add {{{{full_text}}}} to it.")
        return text

    templates: dict[str, str] = {
        agent: expand(f"agents.{agent}", text, _TEXT_FIELDS + (_GRAVITY_FIELDS if agent == "A5" else ()))
        for agent, text in file.agents.items()
    }
    if file.fused:
        templates[FUSED] = expand(FUSED, file.fused, _TEXT_FIELDS)
    header = expand("global.system_header", file.shared.system_header, ())
    return Prompts(path, file.version, header, file.shared.examples_header, blocks, templates)


def _insert(texts: Mapping[str, str], template: str) -> str:
    return _PLACEHOLDER.sub(lambda match: texts.get(match[1], match[0]), template)


def fill(template: str, question: Question) -> str:
    """In one pass, so that a placeholder inside a tweet stays as it is."""
    parts = list(_parts(template))
    parts[1::2] = [_field(name, question) for name in parts[1::2]]
    return "".join(parts)


@lru_cache(maxsize=32)
def _parts(template: str) -> tuple[str, ...]:
    """Texts and the names of placeholders, in turn."""
    return tuple(_PLACEHOLDER.split(template))


def _field(name: str, question: Question) -> str:
    if name in _TEXT_FIELDS:
        return getattr(question, name) or ""
    if name in FIRST_LABELS:
        value = question.known.get(name)
        return "inconnu" if value is None else str(value).lower()
    gravity = GRAVITY.get(str(question.known.get("sentiment")), Gravity(0, MIN_SCORE, MAX_SCORE))
    return str({"gravity_base": gravity.base, "gravity_min": gravity.low, "gravity_max": gravity.high}[name])


def _read(path: Path, brand: Brand) -> _File:
    try:
        return _File.model_validate(json.loads(brand.named(path.read_text(encoding="utf-8-sig"))))
    except OSError as error:
        raise InputError(f"The prompts file {path} can't be read: {error.strerror}. Check --prompts.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not JSON ({error.msg}). Correct that line.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(str(part) for part in problem["loc"] if part != "[key]") or "the file"
        wording = {"string_pattern_mismatch": "It is empty", "model_type": "It should be a JSON object"}
        cause = wording.get(problem["type"], problem["msg"])
        raise InputError(f"{path}: {where}: {cause}. Compare it with {BUILT_IN}.") from None
