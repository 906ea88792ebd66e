"""How much care a verdict calls for, and what to do about each reason."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from freemind_dagster.debate import entries as e
from freemind_dagster.debate.measures import HIGH_AGREEMENT
from freemind_dagster.debate.transcript import Transcript
from freemind_dagster.domain.flags import DANGER_FLAGS, FLAG_NAMES
from freemind_dagster.domain.text import decode

Level = Literal["LOW", "MEDIUM", "HIGH", "CRITICAL"]

_LEVELS: tuple[tuple[float, Level], ...] = ((0.3, "LOW"), (0.6, "MEDIUM"), (0.8, "HIGH"))
_LINKS_AND_HANDLES = re.compile(r"https?://\S+|(?<![\w.])@\w+")
_PERSONAL = {
    "adresse e-mail": r"[\w.+-]@[\w-]+\.\w{2,}",
    "numéro de téléphone": r"(?<!\d)(?:(?:\+|00)33[ .-]?(?:\(0\) ?)?|0)[1-9](?:[ .-]?\d){8}(?!\d)",
    "coordonnées bancaires": r"\bFR\d\d(?: ?\w{4}){5}|(?<!\d)\d{4}(?:[ -]\d{4}){3}(?!\d)",
    "adresse postale": r"\b\d{1,4} ?(?:bis|ter)?,? (?:rue|avenue|boulevard|bd|impasse|allée|chemin|route|quai) \w",
    "numéro de client ou de dossier": r"\bfbx\d{5,}|(?<!\d)(?!0[1-9]\d{8}(?!\d))\d{7,}",
}


class Factor(NamedTuple):
    name: str
    points: float
    mitigation: str


@dataclass(frozen=True)
class Risk:
    factors: list[Factor]

    @property
    def score(self) -> float:
        return min(round(sum(factor.points for factor in self.factors), 1), 1)

    @property
    def level(self) -> Level:
        return next((level for bound, level in _LEVELS if self.score < bound), "CRITICAL")


def personal_data(text: str) -> list[str]:
    plain = _LINKS_AND_HANDLES.sub(" ", decode(text))
    return [kind for kind, pattern in _PERSONAL.items() if re.search(pattern, plain, re.IGNORECASE)]


def assess(transcript: Transcript) -> Risk:
    opened, ended, speeches = transcript.opened, transcript.last(e.RoundEnded), transcript.every(e.Speech)
    factors = []
    if ended and ended.agreement < HIGH_AGREEMENT:
        advice = "Relisez le tweet sur chaque désaccord, puis corrigez ou demandez une précision."
        factors.append(Factor("Les experts ne sont pas d'accord", 0.3, advice))
    if any(speech.hallucinated for speech in speeches):
        advice = "Écartez les propos marqués, et vérifiez que le verdict tient sans eux."
        factors.append(Factor("Une citation est introuvable dans sa source", 0.5, advice))
    if flags := [FLAG_NAMES[flag] for flag in opened.flags if flag in (*DANGER_FLAGS, "legal")]:
        advice = "Prévenez un responsable avant toute réponse, quelles que soient les étiquettes."
        factors.append(Factor(f"Signal juridique ou de sécurité : {', '.join(flags)}", 0.2, advice))
    quotes = [citation.quote for speech in speeches for citation in speech.citations]
    if kinds := personal_data("\n".join([opened.text, *(speech.argument for speech in speeches), *quotes])):
        advice = "Ne diffusez pas cette transcription, et répondez au client en privé."
        factors.append(Factor(f"Données personnelles : {', '.join(kinds)}", 0.2, advice))
    return Risk(factors)
