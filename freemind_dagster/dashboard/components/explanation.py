"""The solver's account of a tweet."""

from collections.abc import Mapping

from freemind_dagster.dashboard import session, wording
from freemind_dagster.dashboard.components import safe
from freemind_dagster.dashboard.components.safe import Html, tag
from freemind_dagster.domain import french
from freemind_dagster.domain.labels import LABELS, Label, Value
from freemind_dagster.rules.dossier import load_dossier
from freemind_dagster.rules.findings import Ruling, Turn, label_set
from freemind_dagster.rules.wording import likelihood, query, refutation


def render_explanation(tweet_id: str) -> None:
    dossier = load_dossier(session.home(), session.settings().accounts, tweet_id)
    inquiry = dossier.inquire()
    if inquiry.standing is None:
        safe.notice("warning", f"Aucune proposition n’a tenu en {french.counted(len(inquiry.turns), 'tour')}.")
    elif label_set(inquiry.standing) == dossier.labels:
        safe.notice("success", "Le solveur confirme les étiquettes actuelles.")
    else:
        advice = "Elle respecte les règles, mais le solveur ne lit pas le tweet : relisez-le avant d’accepter."
        proposed = chips(label_set(inquiry.standing), dossier.labels)
        safe.show(tag("b", "Proposition du solveur"), proposed, tag("div", advice, classes="fm-muted"))
    safe.caption(
        "Sherlock propose des étiquettes, les plus probables d’abord. Watson les confronte aux règles avec un solveur "
        "logique, sans aucun modèle, jusqu’à ce qu’une proposition tienne."
    )
    safe.show(*(part for number, turn in enumerate(inquiry.turns, start=1) for part in _exchange(number, turn)))
    if inquiry.ruling:
        safe.show(gate(inquiry.ruling))


def chips(labels: Mapping[Label, Value | None], before: Mapping[Label, Value | None] | None = None) -> Html:
    """Those that differ from `before` stand out."""

    def chip(label: Label) -> Html:
        value = labels[label]
        text = wording.value(value)
        if label == "utile" and value is not None:
            text = "Utile" if value else "Non utile"
        elif label == "score_gravite" or value is None:
            text = f"{wording.LABEL[label]} {text}"
        tone = "warning" if before is not None and before.get(label) != value else "neutral"
        return tag("span", text, classes=f"fm-chip fm-{tone}")

    return tag("div", *map(chip, LABELS), classes="fm-chips")


def gate(ruling: Ruling) -> Html:
    """Folded: the queries, then every clause."""
    queries = tag("ul", *(tag("li", query(asked)) for asked in ruling.queries), classes="fm-list fm-log")
    clauses = [
        tag(
            "div",
            tag("div", tag("b", clause.name), " · enfreinte" if clause in ruling.broken else " · respectée"),
            tag("div", clause.french),
            tag("div", clause.formula, classes="fm-text fm-log fm-muted"),
            classes=f"fm-tweet fm-{'error' if clause in ruling.broken else 'plain'}",
        )
        for clause in ruling.clauses
    ]
    title = f"Vérification du solveur : {ruling.counts}, {'accepté' if ruling.accepted else 'refusé'}"
    return tag("details", tag("summary", title, classes="fm-muted"), queries, *clauses)


def _exchange(number: int, turn: Turn) -> tuple[Html, Html]:
    unchanged = {label: value for label, value in turn.labels.items() if label not in (*turn.changes, *turn.filled)}
    byline = tag("div", tag("b", "Sherlock"), f" · tour {number}, {likelihood(turn)}", classes="fm-text")
    lines = (tag("div", line, classes="fm-text") for line in refutation(turn))
    return (
        tag("div", byline, chips(turn.labels, unchanged), classes="fm-tweet"),
        tag("div", tag("b", "Watson"), *lines, classes=f"fm-tweet fm-{'error' if turn.broken else 'success'}"),
    )
