"""One tweet: its thread, its labels, and how it got them."""

import re

import streamlit as st

from freemind_dagster.dashboard import wording
from freemind_dagster.dashboard.components import declared, safe
from freemind_dagster.dashboard.components.safe import Html, tag
from freemind_dagster.domain import french
from freemind_dagster.domain.labels import AGENT, FIRST_LABELS, Label
from freemind_dagster.domain.rules import Rule
from freemind_dagster.domain.text import decode, readable
from freemind_dagster.domain.trace import Change, Trace
from freemind_dagster.domain.tweet import byline
from freemind_dagster.review.cases import Case
from freemind_dagster.storage.queries.explorer import AgentAnswer
from freemind_dagster.storage.rows import Row

TONE: dict[str, safe.Tone] = {"ok": "success", "warn": "warning", "fail": "error"}
SELF_HARM = "À lire tout de suite. Prévention du suicide : 3114. Danger immédiat : 15 ou 112."
_PARENT_SHOWN = 280
_NUMBER = re.compile(r"[0-9]{1,20}")


def thread(case: Case, *, brief: bool = False) -> None:
    """With `brief`, only the start of the parent is shown at first."""
    shown = [tweet(row, most=_PARENT_SHOWN) for row in case.before[-1:]] if brief else map(tweet, case.before)
    parts = [*shown, tweet(case.row, "fm-main")]
    if case.row["in_reply_to"] and not case.before:
        parts.insert(0, tag("div", "En réponse à un tweet absent de l’export.", classes="fm-tweet fm-muted"))
    for author, text in zip(case.row["ref_authors"] or (), case.row["ref_texts"] or (), strict=True):
        cited = tag("div", f"Cite {byline(author, 'un auteur inconnu')}", classes="fm-muted")
        parts.append(tag("div", cited, tag("div", decode(text), classes="fm-text"), classes="fm-tweet"))
    safe.show(*parts, *map(tweet, () if brief else case.after))
    if brief and (case.after or case.before):
        with st.expander(f"Tout le fil ({len(case.before) + 1 + len(case.after)} tweets)"):
            thread(case)


def tweet(row: Row, style: str = "", most: int | None = None) -> Html:
    text = safe.shortened(readable(row), most) if most else readable(row)
    return tag(
        "div",
        tag("div", tag("b", row["name"]), " ", wording.signature(row), classes="fm-text fm-muted"),
        tag("div", text, classes="fm-text"),
        classes=f"fm-tweet {style}",
    )


def link_to_x(tweet_id: str) -> None:
    """Made from the id, as the export's own address could lead anywhere."""
    if _NUMBER.fullmatch(tweet_id):
        st.link_button(
            "Voir sur X", f"https://x.com/i/status/{tweet_id}", type="tertiary", icon=":material/open_in_new:"
        )


def chips(row: Row) -> Html:
    words = [wording.value(row[label]) for label in ("categorie", "type_probleme", "sentiment")]
    words = (
        ["Non utile", words[-1]]
        if row["utile"] is False
        else [*words, f"Gravité {wording.value(row['score_gravite'])}"]
    )
    words += declared.words(declared.told(row))
    origin = wording.SOURCE[row["label_source"]]
    if row["label_source"] == "model" and row["confidence"] is not None:
        origin += f", confiance {french.percent(row['confidence'])}"
    return tag(
        "div",
        *(tag("span", word, classes="fm-chip fm-neutral") for word in words),
        tag("span", wording.STATUS[row["checker_status"]], classes=f"fm-chip fm-{TONE[row['checker_status']]}"),
        tag("span", origin, classes="fm-chip fm-info"),
        classes="fm-chips",
    )


def answers(case: Case) -> None:
    if case.row["llm_model"] is None:
        safe.caption("C’est une réponse de l’opérateur : une règle l’étiquette, sans modèle.")
        return
    rows = [
        (
            f"{AGENT[label]} · {wording.LABEL[label]}",
            _said(answer),
            french.percent(answer.confidence),
            _next(label, answer),
        )
        for label, answer in case.answers.items()
    ]
    safe.table(("Agent", "Réponse", "Confiance", "Sinon"), rows)
    if any(_is_second(label, answer) for label, answer in case.answers.items()):
        safe.caption(
            "Une réponse n’est pas toujours la plus probable : le sentiment est pris au milieu de ceux qui sont "
            "possibles, et un choix serré va à la valeur la plus rare."
        )
    safe.caption(f"Modèle {case.row['llm_model']}, traitement {case.row['run_id']}")


def _is_second(label: Label, answer: AgentAnswer) -> bool:
    shares = answer.probabilities
    return label in FIRST_LABELS and answer.value in shares and shares[answer.value] < max(shares.values())


def _said(answer: AgentAnswer) -> str:
    return "Inutilisable" if answer.error else wording.value(answer.value)


def _next(label: Label, answer: AgentAnswer) -> str:
    others = sorted(((share, value) for value, share in answer.probabilities.items() if value != answer.value))
    if label not in FIRST_LABELS or not others or others[-1][0] < 0.01:
        return french.NOTHING
    return f"{wording.value(others[-1][1])} ({french.percent(others[-1][0])})"


def trace_sentences(trace: Trace) -> list[str]:
    sentences = []
    for name in trace.rules_fired:
        parts = [wording.RULE[Rule[name]]]
        parts += [f"Corrigé\u00a0: {_change(change)}." for change in trace.corrections if change.rule == name]
        parts += [f"Proposé\u00a0: {_change(change)}." for change in trace.proposals if change.rule == name]
        sentences.append(" ".join(parts))
    for agent, output in trace.invalid.items():
        sentences.append(f"Agent {agent} : {output.error}" + (f". Sa réponse : « {output.raw} »" if output.raw else ""))
    return sentences


def _change(change: Change) -> str:
    return f"{wording.LABEL[change.field].lower()} {wording.value(change.before)} → {wording.value(change.after)}"


def trace(case: Case) -> None:
    _list(trace_sentences(case.trace) or ["Le contrôle n’a rien relevé : les cinq réponses sont cohérentes."])


def history(case: Case) -> None:
    _list(
        [
            f"{french.moment(review.decided_at)}, {review.reviewer} : "
            + declared.summary(review.labels, review.declared)
            + (f". Note : {review.note}" if review.note else "")
            for review in reversed(case.history)
        ]
    )


def _list(sentences: list[str]) -> None:
    safe.show(tag("ul", *(tag("li", sentence) for sentence in sentences), classes="fm-list"))
