"""How likely the model found each value of a label, from the log-probabilities of its answer.

Servers report them from before the grammar, so they include tokens that no value starts with, and several values can
share their first tokens. Each token of the value is therefore a fork: its probability is renormalised among the
alternatives that lead to some value, and what an alternative takes is shared between the values that it leads to.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from freemind_dagster.agents.prompting.terms import Term
from freemind_dagster.backends.chat import Token
from freemind_dagster.domain.answers import chance_of_standing
from freemind_dagster.domain.labels import VALUES, Value

_START_OF_VALUE = re.compile(r'[\s"]*([^\s",}]*)(.?)', re.DOTALL)

Belief = tuple[float | None, dict[Value, float] | None]


def belief(tokens: Sequence[Token], term: Term, value: Value) -> Belief:
    """The confidence in `value`, and the probability of each value that has any. None for what the tokens don't say."""
    try:
        return _belief(list(_steps(tokens, term.key)), term, value)
    except (LookupError, TypeError, AttributeError, ArithmeticError):
        return None, None  # odd log-probabilities must not cost a valid answer


def _steps(tokens: Sequence[Token], key: str) -> Iterator[tuple[str, int, Token]]:
    """Each token of the value, with the text before it and where, in the two together, the value starts."""
    text = "".join(token["token"] for token in tokens)
    keys = list(re.finditer(rf'"{re.escape(key)}"\s*:', text))
    if not keys:
        return
    start, offset = keys[-1].end(), 0
    for token in tokens:
        end = offset + len(token["token"])
        if end > start:
            yield text[min(start, offset) : offset], max(start - offset, 0), token
            if _split(text[start:end])[1]:
                return
        offset = end


def _belief(steps: list[tuple[str, int, Token]], term: Term, value: Value) -> Belief:
    label = term.label
    spellings = {each: word if isinstance(word, str) else str(word).lower() for each, word in term.word_for.items()}
    said = [before + token["token"][skip:] for before, skip, token in steps]
    if not said or _split(said[-1])[0] != spellings[value]:
        return None, None
    if not any(token.get("top_logprobs") for *_, token in steps):
        # With no alternatives there is nothing to renormalise among: this is a lower bound.
        stems = ["", *(_split(text)[0] for text in said)]
        own = [token for (*_, token), old, new in zip(steps, stems, stems[1:], strict=False) if old != new]
        return _rounded(math.prod(map(_probability, own))), None

    shares: dict[Value, float] = defaultdict(float)
    mass, live = 1.0, spellings
    for text, (before, skip, token) in zip(said, steps, strict=True):
        if len(live) == 1:
            break
        ahead = _leads_to(text, live)
        rivals = list(_rivals(token, before, skip, live, ahead))
        total = _probability(token) + sum(weight for weight, _ in rivals)
        for weight, values in rivals:
            for rival in values:
                shares[rival] += mass * weight / total / len(values)
        mass, live = mass * _probability(token) / total, ahead
    shares[value] += mass
    likely = {each: rounded for each, share in shares.items() if (rounded := _rounded(share))}
    return chance_of_standing(label, value, likely) if label in VALUES else likely.get(value, 0.0), likely


def _rivals(
    token: Token, before: str, skip: int, live: dict[Value, str], ahead: dict[Value, str]
) -> Iterator[tuple[float, list[Value]]]:
    """The other tokens that could have come here, each with the values that it leads to."""
    chosen, alternatives = token["token"], token.get("top_logprobs") or []
    unseen = live.keys() - ahead.keys()
    for other in alternatives:
        if other["token"] == chosen or not other["token"].startswith(chosen[:skip]):
            continue
        text = before + other["token"][skip:]
        if _split(text)[0]:
            values = list(_leads_to(text, live))
        elif text.isspace() and chosen[skip:].lstrip().startswith("-"):
            # Tokenizers join a space to a minus sign, but not to a digit.
            values = [each for each, spelling in live.items() if spelling.isdigit()]
        else:
            values = []
        if values:
            unseen -= set(values)
            yield _probability(other), values
    if unseen and alternatives and all(other["token"] != chosen for other in alternatives):
        # The grammar forced a token that the model hardly wanted: the values out of sight may be just as likely.
        yield _probability(token), list(unseen)


def _leads_to(text: str, spellings: dict[Value, str]) -> dict[Value, str]:
    stem, ended = _split(text)
    return {value: word for value, word in spellings.items() if (word == stem if ended else word.startswith(stem))}


def _split(text: str) -> tuple[str, bool]:
    """The value so far, without its space or quote, and whether it has ended."""
    match = _START_OF_VALUE.match(text)
    assert match is not None  # every part of the pattern is optional
    return match[1], bool(match[2])


def _probability(token: Token) -> float:
    return math.exp(min(token["logprob"], 0))


def _rounded(probability: float) -> float:
    if math.isnan(probability):
        raise ArithmeticError
    return round(probability, 6)
