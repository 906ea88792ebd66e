"""Parcours: the workflows found in a reviewer's actions, and the offers made."""

import streamlit as st

from freemind_dagster.dashboard import session
from freemind_dagster.dashboard.components import actions, offers, safe
from freemind_dagster.domain import french

_OFFERS_SHOWN = 50
_OUTCOMES = {
    "accepted": "acceptée",
    "rejected": "refusée",
    "expired": "expirée",
    "superseded": "dépassée par une autre action",
    "completed": "menée à bien",
    "failed": "interrompue par un échec",
    "stopped": "arrêtée",
}


def render() -> None:
    suggestions, settings = actions.suggestions(), session.settings()
    known = suggestions.known()
    st.title("Vos parcours", anchor=False)
    safe.caption(
        f"Quand vous répétez {settings.suggestion_min_count} fois une suite d’actions dans Explorer "
        "(filtrer, ouvrir, corriger, exporter), FreeMind propose ensuite de la terminer. "
        "Si vous ouvrez et corrigez des tweets l’un après l’autre, il propose de vous amener au suivant. "
        "Aucune étiquette ne change sans votre accord."
    )
    if not known:
        st.info("Aucune suite d’actions ne s’est encore assez répétée.")
    else:
        rows = [
            (
                offers.name_of(workflow),
                "\n".join(f"{number}. {offers.worded(step)}" for number, step in enumerate(workflow.steps, 1)),
                workflow.count,
                rejections,
                french.percent(workflow.confidence(rejections)),
            )
            for workflow, rejections in known
        ]
        safe.table(("Parcours", "Étapes", "Répétitions", "Refus", "Confiance"), rows)
    if made := suggestions.offers()[-_OFFERS_SHOWN:]:
        names = {workflow.key: offers.name_of(workflow) for workflow, _ in known}
        st.subheader("Dernières suggestions", anchor=False)
        log = [
            (
                french.moment(offer.at),
                names.get(offer.workflow, "Ancien parcours"),
                french.percent(offer.confidence),
                ", ".join(_OUTCOMES[outcome] for outcome in offer.outcomes).capitalize() or "En attente",
            )
            for offer in reversed(made)
        ]
        safe.table(("Date", "Parcours", "Confiance", "Issue"), log)
