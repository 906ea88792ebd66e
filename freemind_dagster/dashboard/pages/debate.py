"""Debates: start one, find one, and see how they have gone."""

from typing import Any, Literal

import pandas as pd
import streamlit as st

from freemind_dagster.dashboard import navigation, session
from freemind_dagster.dashboard.components import debate_room, notices, safe
from freemind_dagster.dashboard.components.debate_validation import LEVELS
from freemind_dagster.dashboard.components.explanation import chips, render_explanation
from freemind_dagster.dashboard.components.safe import tag
from freemind_dagster.debate import figures, narration, record, risk
from freemind_dagster.debate.experts.panel import NoServer, Panel, load_panel
from freemind_dagster.debate.moderator import Moderator
from freemind_dagster.debate.transcript import Transcript
from freemind_dagster.domain import french
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.text import decode
from freemind_dagster.rules.dossier import load_dossier
from freemind_dagster.storage.journal import debates
from freemind_dagster.storage.queries import debate_tweets

_OFFERED = 50
_STRATEGIES: dict[Literal["debate", "vote"], str] = {"debate": "Débat", "vote": "Vote simple"}


def render() -> None:
    """`?debate=` opens a debate, `?tweet=` that tweet's last one, and `?new=` offers to start one."""
    st.title("Débats", anchor=False)
    notices.show()
    named = st.query_params.get("debate") or st.query_params.get("tweet")
    if named and (transcript := record.find(session.home().journal, named)):
        debate_room.render(transcript)
        return
    if "debate" in st.query_params:
        safe.notice("warning", "Ce débat n’existe pas, ou il a été effacé.")
    _start(st.query_params.get("new") or st.query_params.get("tweet"))
    if transcripts := record.every(session.home().journal):
        _figures(transcripts)
        _list(transcripts)


def _panel() -> Panel | None:
    try:
        return load_panel(session.settings())
    except NoServer:
        safe.notice("info", "Un débat demande un serveur de modèles, et aucun n’est configuré. Avec Ollama :")
        st.code(
            "ollama serve\nollama pull llama3.2:3b\nfreemind dashboard --backend ollama --model llama3.2:3b", "bash"
        )
        safe.caption("En attendant, le solveur propose des étiquettes sans serveur : choisissez un tweet.")
        return None


def _start(wanted: str | None) -> None:
    settings, panel = session.settings(), _panel()
    debated = {heading.tweet_id for heading in debates.headings(session.home().journal)}
    with session.read() as db:
        offered = [each for each in debate_tweets.disputed(db, settings.doubt_below) if each not in debated][:_OFFERED]
        offered = list(dict.fromkeys(filter(None, [wanted, *offered])))
        texts = debate_tweets.texts(db, offered)
    with st.container(border=True):
        chosen = st.selectbox(
            "Tweet à trancher",
            offered,
            format_func=lambda each: safe.one_line(f"{each} · {texts[each]}" if each in texts else each, 150),
            accept_new_options=True,
            placeholder="Collez le numéro d’un tweet",
            help="La liste propose les échecs du contrôle et les tweets graves dont les étiquettes sont douteuses.",
        )
        if not chosen:
            return
        try:
            dossier = load_dossier(session.home(), settings.accounts, chosen.strip())
        except InputError:
            safe.notice("warning", f"Aucun tweet étiqueté n’a le numéro {chosen}.")
            return
        text = tag("div", decode(dossier.row["full_text"]), classes="fm-text")
        safe.show(tag("div", text, classes="fm-tweet fm-main"), chips(dossier.labels))
        if panel:
            _launcher(dossier.row["id"], panel)
        solver = st.expander("Avis du solveur", expanded=panel is None, key="solver", on_change="rerun")
        if solver.open:
            with solver:
                render_explanation(dossier.row["id"])
        navigation.tweet_link(dossier.row["id"], "Ouvrir le tweet pour le corriger")


def _launcher(tweet_id: str, panel: Panel) -> None:
    settings = session.settings()

    @notices.guarded
    def launch() -> None:
        limited = settings.model_copy(update={"debate_rounds": st.session_state["most_rounds"]})
        moderator = Moderator(limited, session.home(), panel)
        debate_id = moderator.open(tweet_id, st.session_state["strategy"])
        moderator.attend_in_background(debate_id)
        debate_room.go(debate=debate_id)

    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        strategy = st.segmented_control(
            "Stratégie",
            list(_STRATEGIES),
            default="debate",
            required=True,
            format_func=_STRATEGIES.__getitem__,
            key="strategy",
            help="Un débat coûte 6 requêtes par tour, plus le juge. Un vote simple en coûte 3.",
        )
        most = settings.debate_rounds
        st.number_input("Tours au plus", 1, most, most, key="most_rounds", width=140, disabled=strategy == "vote")
        st.button("Lancer", key="launch", type="primary", icon=":material/play_arrow:", on_click=launch)
    seats = (
        f"{narration.NAMES[key]} : {seat.model}, température {french.number(seat.temperature, 1)}"
        for key, seat in panel.items()
    )
    safe.caption(" · ".join(seats))


def _figures(transcripts: list[Transcript]) -> None:
    found = figures.summarise(transcripts)
    seconds = found.decision_seconds
    delay = french.NOTHING if seconds is None else f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
    unanimous = f"Moyenne sur les débats où les experts ont fini unanimes : {found.unanimous} sur {found.debates}."
    shown = (
        ("Tours jusqu’au consensus", french.number(found.rounds_to_consensus, 1), unanimous),
        ("Hallucinations", french.percent(found.hallucination_rate), "Part des propos à la citation introuvable."),
        ("Approbations", french.percent(found.approval_rate), f"Part des verdicts décidés ({found.decided})."),
        ("Temps de décision", delay, "Médiane, du verdict à la décision finale."),
    )
    for column, (name, value, meaning) in zip(st.columns(len(shown)), shown, strict=True):
        column.metric(name, value, help=meaning, border=True)


def _list(transcripts: list[Transcript]) -> None:
    ordered = sorted(transcripts, key=lambda each: (each.state == "waiting", each.opened.number), reverse=True)
    rows = [
        {
            "open": "Ouvrir",
            "État": narration.STATES[transcript.state],
            "Tweet": safe.one_line(transcript.opened.text, 120),
            "Ouvert le": french.moment(transcript.opened.at),
            "Tours": transcript.rounds_done,
            "Requêtes": transcript.requests,
            "Risque": LEVELS[risk.assess(transcript).level][0].capitalize(),
        }
        for transcript in ordered
    ]
    opener = st.column_config.ButtonColumn(
        "",
        key="opened_debate",
        on_click=lambda: debate_room.go(debate=ordered[st.session_state["opened_debate"]["row"]].id),
        width=60,
        type="tertiary",
    )
    columns: dict[str, Any] = {"open": opener, "Tweet": st.column_config.TextColumn(width="large")}
    st.dataframe(pd.DataFrame(rows), hide_index=True, column_config=columns, alt="Les débats, ceux à valider d’abord")
