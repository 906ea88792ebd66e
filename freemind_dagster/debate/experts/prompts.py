"""What each seat is shown and asked, from `prompts/freemind_debate.json`."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from freemind_dagster.backends.chat import Message
from freemind_dagster.debate import entries as e
from freemind_dagster.debate.entries import SeatKey, Source, Task
from freemind_dagster.debate.transcript import Transcript
from freemind_dagster.domain.brand import FREE, Brand
from freemind_dagster.domain.bundle import PROMPTS
from freemind_dagster.rules.findings import in_words

FILE = PROMPTS / "freemind_debate.json"

_PLACEHOLDER = re.compile(r"\{\{([\w.]+)\}\}")
_SHORT_CHARS = 200


@cache
def texts() -> dict[str, Any]:
    content: dict[str, Any] = json.loads(FILE.read_text(encoding="utf-8"))
    return content


def to_score(transcript: Transcript, seat: SeatKey) -> list[SeatKey]:
    """The other experts who have spoken in this round."""
    return sorted(statement.seat for statement in transcript.current(e.Statement) if statement.seat != seat)


def selections(sources: list[Source]) -> Iterator[list[Source]]:
    """All the sources, then less and less for a model with a small context. The tweet and the guide stay whole."""
    essential = [source for source in sources if source.ref == "tweet" or source.kind == "guide"]
    shortened = [
        source if source in essential else source.model_copy(update={"text": source.text[:_SHORT_CHARS]})
        for source in sources
        if source in essential or source.ref == "parent" or source.ref.endswith("1")
    ]
    yield sources
    if shortened != sources:
        yield shortened
    if essential != shortened:
        yield essential


def messages(
    transcript: Transcript, seat: SeatKey, task: Task, sources: list[Source], brand: Brand = FREE
) -> list[Message]:
    """What all requests share comes first, so that a server reads it once."""
    prompts = texts()
    fields = {f"blocks.{name}": text for name, text in prompts["blocks"].items()}
    fields["others"] = " et ".join(to_score(transcript, seat))
    lines = list(prompts["tasks"][task])
    if failures := transcript.failures(seat, task):
        fields["problem"] = failures[-1].problem
        lines += prompts["tasks"]["retry"]
    instruction = _PLACEHOLDER.sub(lambda match: fields[match[1]], "\n".join(lines))
    shown = sorted(sources, key=lambda source: (source.kind != "guide", source.kind == "tweet", source.ref == "tweet"))
    parts = [
        "\n".join(f'<source id="{each.ref}" titre="{each.title}">\n{each.text}\n</source>' for each in shown),
        "\n".join(_proceedings(transcript, task)),
        f"{prompts['roles'][seat]}\n{instruction}",
    ]
    return [
        {"role": "system", "content": brand.named("\n".join(prompts["system"]))},
        {"role": "user", "content": "\n\n".join(filter(None, parts))},
    ]


def _proceedings(transcript: Transcript, task: Task) -> Iterator[str]:
    if task == "argument":
        # Without this round's first speakers, so that the order of the answers changes nothing.
        transcript = transcript.until(transcript.entries.index(transcript.milestone) + 1)
    if task != "opening":
        yield from (_speech(statement) for statement in transcript.positions.values())
    if task in ("verdict", "clarification") and (vote := transcript.last(e.Vote)):
        yield f"<vote>{in_words(vote.labels)}</vote>"
    if task == "verdict":
        for refused in transcript.current(e.Judgement):
            reasons = " ".join(refused.ruling.reasons)
            yield f"<verdict_refuse>{in_words(refused.labels)}. Le solveur le refuse. {reasons}</verdict_refuse>"
    elif task != "scores" and (verdict := transcript.last(e.Verdict)):
        yield f"<verdict>{in_words(verdict.labels)}. {verdict.summary or ''}</verdict>"
    notes = [decision.note for decision in transcript.every(e.Decision) if decision.note]
    if notes and task != "scores":
        yield f"<personne_qui_valide>{notes[-1]}</personne_qui_valide>"


def _speech(statement: e.Statement) -> str:
    cited = "".join(
        f"\n[{citation.source or '?'}] « {citation.quote} »{'' if citation.found else ' (introuvable : hallucination)'}"
        for citation in statement.citations
    )
    return f'<propos de="{statement.seat}">\n{in_words(statement.labels)}\n{statement.argument}{cited}\n</propos>'
