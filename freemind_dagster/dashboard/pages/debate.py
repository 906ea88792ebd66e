"""Debates: start one, find one, and see how they have gone."""

import math
from typing import Literal

import streamlit as st

from freemind_dagster.dashboard import navigation, session
from freemind_dagster.dashboard.components import debate_room, fields, figures, notices, safe
from freemind_dagster.dashboard.components.debate_validation import LEVELS
from freemind_dagster.dashboard.components.explanation import chips, render_explanation
from freemind_dagster.dashboard.components.safe import tag
from freemind_dagster.debate import narration, record, risk
from freemind_dagster.debate.entries import Verdict
from freemind_dagster.debate.experts.panel import NoServer, Panel, load_panel
from freemind_dagster.debate.figures import summarise
from freemind_dagster.debate.moderator import Moderator
from freemind_dagster.debate.transcript import CLOSED, Transcript
from freemind_dagster.domain import french
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.french import duration
from freemind_dagster.domain.text import readable
from freemind_dagster.rules.dossier import load_dossier
from freemind_dagster.storage.journal import debates
from freemind_dagster.storage.queries import debate_tweets

_OFFERED = 50
_PER_PAGE = 20
_REFRESH_SECONDS = 3
_STRATEGIES: dict[Literal["debate", "vote"], str] = {"debate": "Débat", "vote": "Vote simple"}


def render() -> None:
    """`?debate=` opens a debate, `?tweet=` that tweet's last one, and `?new=` offers to start one."""
    st.title("Débats", anchor=False)
    notices.show()
    named = st.query_params.get("debate") or st.query_params.get("tweet")
    if named and (transcript := record.find(session.home().journal, named)):
        if st.query_params.to_dict() != {"debate": transcript.id}:  # the tweet may get a later debate meanwhile
            debate_room.go(debate=transcript.id)
        debate_room.render(transcript)
        return
    with st.container():
        if "debate" in st.query_params:
            safe.notice("warning", "Ce débat n’existe pas, ou il a été effacé.")
    transcripts = record.every(session.home().journal)
    _start(st.query_params.get("new") or st.query_params.get("tweet"), transcripts)
    with st.container():
        if transcripts:
            _figures(transcripts)
            _list(transcripts)
    _follow([transcript.state for transcript in transcripts])


@st.fragment(run_every=_REFRESH_SECONDS)
def _follow(shown: list[str]) -> None:
    if [heading.state for heading in debates.headings(session.home().journal)] != shown:
        st.rerun()


def _panel() -> Panel | None:
    try:
        return load_panel(session.settings())
    except NoServer:
        safe.notice(
            "info",
            "Un débat demande un serveur de modèles, et aucun n’est configuré. En attendant, le solveur propose des "
            "étiquettes : choisissez un tweet.",
        )
        with st.expander("Pour la personne qui administre FreeMind"):
            st.markdown("Démarrez Ollama, ajoutez ces réglages à `freemind.toml`, puis relancez le tableau de bord.")
            st.code("ollama serve\nollama pull llama3.2:3b", "bash")
            st.code('backend = "ollama"\nmodel = "llama3.2:3b"', "toml")
        return None


def _start(wanted: str | None, transcripts: list[Transcript]) -> None:
    """The chosen tweet is in the URL, and stays chosen whatever becomes of the others."""
    with st.container():
        settings, panel = session.settings(), _panel()
    latest = {transcript.opened.tweet_id: transcript for transcript in transcripts}
    with session.read() as db:
        offered = [each for each in debate_tweets.disputed(db, settings.doubt_below) if each not in latest][:_OFFERED]
        wanted = wanted or st.session_state.get("debated_tweet") or next(iter(offered), None)
        offered = [wanted, *offered] if wanted and wanted not in offered else offered
        texts = debate_tweets.texts(db, offered)
    if st.session_state.get("debated_tweet") != wanted:
        st.session_state["debated_tweet"] = wanted
    with st.container(border=True):
        chosen = st.selectbox(
            "Tweet à trancher",
            offered,
            key="debated_tweet",
            on_change=fields.while_shown(lambda: debate_room.go(new=st.session_state["debated_tweet"] or "")),
            format_func=lambda each: f"{safe.one_line(texts[each], 110)} · {each}" if each in texts else each,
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
        text = tag("div", readable(dossier.row), classes="fm-text")
        safe.show(tag("div", text, classes="fm-tweet fm-main"), chips(dossier.labels))
        with st.container():
            if (held := latest.get(dossier.row["id"])) and held.state not in (*CLOSED, "stopped"):
                safe.notice("info", f"Ce tweet a déjà un débat ({narration.STATES[held.state].lower()}).")
                _link(held, "Ouvrir ce débat")
            elif panel:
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
        debate_id = moderator.open(tweet_id, st.session_state["strategy"], replace=False)
        if record.load(session.home().journal, debate_id).state == "running":  # else it is somebody else's, and waits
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
        st.button("Lancer", key=f"launch:{tweet_id}", type="primary", icon=":material/play_arrow:", on_click=launch)
    seats = (
        f"{narration.NAMES[key]} : {seat.model}, température {french.number(seat.temperature, 1)}"
        for key, seat in panel.items()
    )
    safe.caption(" · ".join(seats))


def _figures(transcripts: list[Transcript]) -> None:
    found = summarise(transcripts)
    seconds = found.decision_seconds
    delay = french.NOTHING if seconds is None else f"{seconds:.0f} s" if seconds < 120 else duration(seconds / 60)
    unanimous = f"Moyenne sur les débats où les experts ont fini unanimes : {found.unanimous} sur {found.debates}."
    shown = (
        ("Tours jusqu’au consensus", french.number(found.rounds_to_consensus, 1), unanimous),
        ("Hallucinations", french.percent(found.hallucination_rate), "Part des propos à la citation introuvable."),
        ("Approbations", french.percent(found.approval_rate), f"Part des verdicts décidés ({found.decided})."),
        ("Temps de décision", delay, "Médiane, du verdict à la décision finale."),
    )
    figures.row(shown)


def _link(transcript: Transcript, label: str) -> None:
    st.page_link(
        navigation.page("debate"), label=label, icon=":material/forum:", query_params={"debate": transcript.id}
    )


def _list(transcripts: list[Transcript]) -> None:
    """Links, not a table's rows: the order changes as debates move, and a link holds its debate's id."""
    ordered = sorted(transcripts, key=lambda each: (each.state == "waiting", each.opened.number), reverse=True)
    listing, pages = st.container(gap="xsmall"), math.ceil(len(ordered) / _PER_PAGE)
    first = ((st.pagination(pages, key="debates_page") if pages > 1 else 1) - 1) * _PER_PAGE
    for transcript in ordered[first : first + _PER_PAGE]:
        level, tone = LEVELS[risk.assess(transcript).level]
        facts = (french.counted(transcript.rounds_done, "tour"), french.counted(transcript.requests, "requête"))
        with listing.container(
            horizontal=True, vertical_alignment="center", border=True, key=f"listed_{transcript.id}"
        ):
            states = tag(
                "div",
                tag("span", narration.STATES[transcript.state], classes="fm-chip fm-info"),
                tag("span", f"Risque {level}", classes=f"fm-chip fm-{tone}") if transcript.last(Verdict) else None,
                tag("span", " · ".join((french.moment(transcript.opened.at), *facts)), classes="fm-muted"),
                classes="fm-chips",
            )
            safe.show(states, tag("div", safe.one_line(transcript.opened.text, 160), classes="fm-text"))
            _link(transcript, "Ouvrir")
