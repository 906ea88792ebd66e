"""A debate in French, for the terminal and the dashboard alike. Every text here may hold a model's words."""

from dataclasses import dataclass, field
from typing import Literal, assert_never

from freemind_dagster.debate import entries as e
from freemind_dagster.debate import measures
from freemind_dagster.debate.entries import AnyEntry, SeatKey
from freemind_dagster.debate.transcript import Phase, State, Transcript
from freemind_dagster.domain import french
from freemind_dagster.domain.labels import Label, Value
from freemind_dagster.rules.findings import LabelSet, Ruling, label_set

Tone = Literal["plain", "info", "success", "warning", "error"]

NAMES: dict[SeatKey, str] = {
    "expert_1": "Expert du guide",
    "expert_2": "Voix du client",
    "expert_3": "Contradicteur",
    "judge": "Juge",
}
PHASES: dict[Phase, str] = {
    "opening": "Ouverture",
    "argument": "Arguments",
    "vote": "Vote",
    "verdict": "Verdict",
    "clarification": "Précision",
    "validation": "Validation",
    "closed": "Terminé",
}
STATES: dict[State, str] = {
    "running": "En cours",
    "interrupted": "Interrompu",
    "stopped": "Arrêté",
    "waiting": "À valider",
    "approved": "Approuvé",
    "rejected": "Rejeté",
    "overridden": "Corrigé",
    "abandoned": "Sans réponse",
}
_ENDINGS: dict[e.Ending, str] = {
    "vote": "Stratégie du vote : pas de discussion.",
    "consensus": "Fin de la discussion : le consensus dépasse 0,95 et les étiquettes sont les mêmes.",
    "limit": "Fin de la discussion : c'était le dernier tour permis.",
    "stalled": "Fin de la discussion : le consensus n'a pas bougé en trois tours.",
    "agreement": "On passe au vote : les experts sont d'accord.",
    "disagreement": "On passe au vote : les experts ne s'accordent sur rien.",
    "third_round": "On passe au vote après le troisième tour.",
    "extra_round": "On repasse au vote après ce tour supplémentaire.",
}
_ACTIONS: dict[e.Action, str] = {
    "approve": "approuve le verdict, qui devient les étiquettes du tweet",
    "reject": "rejette le verdict : les étiquettes ne changent pas",
    "clarify": "demande une précision",
    "more": "demande un tour de plus",
    "override": "remplace le verdict par ses étiquettes",
}
_KINDS = {"guide": "guide", "document": "documents", "reviewed": "tweets relus", "history": "historique"}
_MODERATOR = "Modérateur"


@dataclass(frozen=True)
class Told:
    speaker: str
    title: str
    text: str = ""
    tone: Tone = "plain"
    labels: LabelSet | None = None
    citations: list[e.Citation] = field(default_factory=list)
    details: list[str] = field(default_factory=list)
    ruling: Ruling | None = None


def decimal(value: float | None) -> str:
    return french.number(value, 2)


def disagreements(transcript: Transcript) -> dict[Label, dict[SeatKey, Value]]:
    ballots = {seat: statement.labels for seat, statement in transcript.positions.items()}
    return {label: {seat: ballots[seat][label] for seat in ballots} for label in measures.disputed(ballots.values())}


def summary(transcript: Transcript) -> str:
    verdict, ended = transcript.last(e.Verdict), transcript.last(e.RoundEnded)
    if not verdict or not ended:
        return ""
    rounds = french.counted(ended.round, "tour")
    facts = f"Après {rounds}, étiquettes unanimes : {round(ended.agreement * 5)} sur 5."
    return (
        f"{facts} {verdict.summary if verdict.summary is not None else 'Le verdict est le résultat du vote.'}".strip()
    )


def tell(entry: AnyEntry) -> Told:
    if isinstance(entry, e.Speech):
        return _speech(entry)
    match entry:
        case e.Opened():
            counts = ", ".join(f"{name} {sum(s.kind == kind for s in entry.sources)}" for kind, name in _KINDS.items())
            unread = [
                f"Fichier non lu (il faut un .md ou un .txt, dans un seul encodage) : {name}"
                for name in entry.unread_files
            ]
            return Told(_MODERATOR, "ouvre le débat", f"Preuves versées : {counts}.", "info", details=unread)
        case e.Scores():
            marks = ", ".join(f"{NAMES[seat]} {decimal(measures.overall(each))}" for seat, each in entry.given.items())
            return Told(NAMES[entry.seat], f"notes données : {marks}")
        case e.Unusable():
            return Told(NAMES[entry.seat], "réponse inutilisable", entry.problem, "warning")
        case e.RoundEnded():
            title = (
                f"fin du tour {entry.round} : consensus {decimal(entry.consensus)}, accord {decimal(entry.agreement)}"
            )
            return Told(_MODERATOR, title, _ENDINGS[entry.ending] if entry.ending else "", "info")
        case e.Vote():
            weights = ", ".join(f"{NAMES[seat]} {decimal(weight)}" for seat, weight in entry.weights.items())
            return Told(_MODERATOR, "résultat du vote", f"Poids : {weights}.", "info", label_set(entry.labels))
        case e.Verdict():
            warnings = [f"Avertissement {clause.rule} : {clause.french}" for clause in entry.ruling.warnings]
            title = f"accepte le verdict{' du vote' * (entry.summary is None)} ({entry.ruling.counts})"
            return Told("Solveur", title, "", "success", label_set(entry.labels), details=warnings, ruling=entry.ruling)
        case e.Decision():
            labels = label_set(entry.labels) if entry.labels else None
            return Told(entry.reviewer, _ACTIONS[entry.action], entry.note or "", "success", labels)
        case e.Silence():
            return Told(_MODERATOR, "personne n'a répondu : un tour de plus", tone="info")
        case e.Parked():
            return Told(_MODERATOR, "le verdict attend dans la file de relecture", tone="info")
        case e.Stopped():
            return Told(entry.reviewer, "arrête le débat", "La transcription est conservée.", "warning")
        case e.Interrupted():
            return Told(_MODERATOR, "le débat est interrompu", entry.cause, "error")
        case e.Resumed():
            return Told(_MODERATOR, "le débat reprend", tone="info")
        case e.Abandoned():
            return Told(_MODERATOR, "aucun expert n'a donné de réponse utilisable : le débat s'arrête", tone="error")
    assert_never(entry)


def _speech(speech: e.Statement | e.Judgement | e.Clarification) -> Told:
    title, labels, refusal = "précision", None, None
    if isinstance(speech, e.Statement):
        title, labels = "ouverture" if speech.round == 1 else f"argument, tour {speech.round}", speech.labels
    elif isinstance(speech, e.Judgement):
        title, labels, refusal = "verdict", speech.labels, None if speech.ruling.accepted else speech.ruling
    return Told(
        NAMES[speech.seat],
        f"{title} ({speech.model}){' : HALLUCINATION' * speech.hallucinated}",
        speech.argument,
        "error" if speech.hallucinated else "warning" if refusal else "plain",
        labels,
        speech.citations,
        [f"Le solveur renvoie ce verdict. {reason}" for reason in (refusal.reasons if refusal else ())],
        refusal,
    )
