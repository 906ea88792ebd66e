"""The prompts file: loading, validating and filling it."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError

from freemind_dagster.agents.prompting.terms import Term, plain
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.brand import FREE, Brand
from freemind_dagster.domain.bundle import PROMPTS
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.labels import CHOICES, FIRST_LABELS, GRAVITY, LABELS, MAX_SCORE, MIN_SCORE, Gravity, Label

BUILT_IN = PROMPTS / "freemind_prompts.json"
EARLIER = PROMPTS / "freemind_prompts_v0.2.json"
"""What earlier releases asked. A change to it would hide the answers that their homes paid for."""
FUSED = "fused"
CHARS_PER_TOKEN = 3.3  # a guess for French, until the model's own counts are in the journal
CONTEXT_FIELDS = ("ctx_before", "ctx_after", "ctx_refs")

_TEXT_FIELDS = ("full_text", *CONTEXT_FIELDS, "context", "examples")
_GRAVITY_FIELDS = (*FIRST_LABELS, "gravity_base", "gravity_min", "gravity_max")
_PLACEHOLDER = re.compile(r"\{\{\s*([\w.-]+)\s*\}\}")
# Replies are left out: they are longer than the tweet, and mostly the operator's stock phrases.
_CONTEXT_TAGS = {"ctx_before": "message_parent", "ctx_refs": "tweets_cites"}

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
    guide: _Text | None = None
    examples_header: str = ""


_Word = Annotated[str, StringConstraints(pattern=r"^[\w-]+$")]


class _Term(_Section):
    key: _Word | None = None
    words: dict[str, _Word] = {}


class _File(_Section):
    version: _Text
    shared: _Global = Field(alias="global")
    terms: dict[Label, _Term] = {}
    blocks: dict[str, _Text] = {}
    lean: float = Field(0, ge=0, le=1)
    agents: dict[Literal["A1", "A2", "A3", "A4", "A5"], _Text] = {}
    fused: _Text | None = None


@dataclass(frozen=True)
class Prompts:
    path: Path
    version: str
    header: str
    system: str
    """The header, then the guide that the five agents share."""
    lean: float
    """How far close calls are moved towards the common values."""
    examples_header: str
    terms: Mapping[Label, Term]
    """In the order of a fused answer."""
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
    """The prompts that ship take the name of `brand`. A user's own file is left as it is written."""
    path = path or BUILT_IN
    file = _read(path, brand if path in (BUILT_IN, EARLIER) else FREE)
    terms = _terms(path, file.terms)
    lists = _value_lists(terms)
    blocks = {name: _insert(lists, text) for name, text in file.blocks.items()}
    shared = {f"blocks.{name}": text for name, text in blocks.items()} | lists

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
    system = f"{header}\n\n{expand('global.guide', file.shared.guide, ())}" if file.shared.guide else header
    return Prompts(path, file.version, header, system, file.lean, file.shared.examples_header, terms, blocks, templates)


def _terms(path: Path, given: Mapping[Label, _Term]) -> dict[Label, Term]:
    terms = {label: Term.of(label, one.key, one.words) for label, one in given.items()}
    terms |= {label: Term.of(label) for label in LABELS if label not in terms}
    for label, one in given.items():
        names = [choice.name for choice in CHOICES.get(label, ())]
        if unknown := [name for name in one.words if name not in names]:
            fix = f"Its values are: {', '.join(names)}." if names else "Only its key can change."
            raise InputError(f"{path}: terms.{label} has no value {unknown[0]} to reword. {fix}")
        _require_distinct(f"{path}: terms.{label}", [str(word) for word in terms[label].words])
    _require_distinct(f"{path}: terms", [term.key for term in terms.values()])
    return terms


def _require_distinct(where: str, words: Sequence[str]) -> None:
    folded = list(map(plain, words))
    if twice := [word for word in words if folded.count(plain(word)) > 1]:
        raise InputError(f"{where} uses {twice[0]} twice, so an answer would be ambiguous. Change one of them.")


def _value_lists(terms: Mapping[Label, Term]) -> dict[str, str]:
    lines = {
        label: [f"- {terms[label].word_for[choice.name]} : {choice.prompt}" for choice in choices]
        for label, choices in CHOICES.items()
    }
    tone = terms["sentiment"].word_for
    lines["score_gravite"] = [
        f"- {tone[name]} : {base}, de {low} à {high}" for name, (base, low, high) in GRAVITY.items()
    ]
    bases = ", ".join(f"{tone[name]} {gravity.base}" for name, gravity in GRAVITY.items())
    return {f"values.{label}": "\n".join(own) for label, own in lines.items()} | {"values.bases": bases}


def _insert(texts: Mapping[str, str], template: str) -> str:
    return _PLACEHOLDER.sub(lambda match: texts.get(match[1], match[0]), template)


def fill(template: str, question: Question, terms: Sequence[Term] = ()) -> str:
    """In one pass, so that a placeholder inside a tweet stays as it is. `terms` spell the other agents' answers."""
    parts = list(_parts(template))
    parts[1::2] = [_field(name, question, terms) for name in parts[1::2]]
    return "".join(parts)


@lru_cache(maxsize=32)
def _parts(template: str) -> tuple[str, ...]:
    """Texts and the names of placeholders, in turn."""
    return tuple(_PLACEHOLDER.split(template))


def _field(name: str, question: Question, terms: Sequence[Term]) -> str:
    if name == "context":
        texts = {tag: getattr(question, field) for field, tag in _CONTEXT_TAGS.items()}
        return "".join(f"<{tag}>{text}</{tag}>\n" for tag, text in texts.items() if text)
    if name in _TEXT_FIELDS:
        return getattr(question, name) or ""
    if name in FIRST_LABELS:
        if (value := question.known.get(name)) is None:
            return "inconnu"
        return str(next((term.word_for[value] for term in terms if term.label == name), value)).lower()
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
        if where.startswith("terms."):
            wording["string_pattern_mismatch"] = "It should be one word"
        cause = wording.get(problem["type"], problem["msg"])
        raise InputError(f"{path}: {where}: {cause}. Compare it with {BUILT_IN}.") from None
