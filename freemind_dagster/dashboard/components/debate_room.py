"""One debate, as it happens or replayed."""

from datetime import UTC, datetime, timedelta

import streamlit as st

from freemind_dagster.dashboard import messages, navigation, session, wording
from freemind_dagster.dashboard.components import debate_validation, fields, figures, notices, safe
from freemind_dagster.dashboard.components.explanation import chips, gate
from freemind_dagster.dashboard.components.safe import Html, tag
from freemind_dagster.debate import entries as e
from freemind_dagster.debate import narration, record, validation
from freemind_dagster.debate.moderator import is_conducted
from freemind_dagster.debate.narration import NAMES, decimal
from freemind_dagster.debate.transcript import CLOSED, Transcript
from freemind_dagster.domain import tweet
from freemind_dagster.domain.labels import LABELS
from freemind_dagster.domain.text import decode
from freemind_dagster.rules.findings import label_set

_REFRESH_SECONDS = 1
_TIME_TO_START = timedelta(seconds=4)


def go(**query: str) -> None:
    st.query_params.from_dict(query)


def render(whole: Transcript) -> None:
    orphan = _is_orphan(whole)
    _controls(whole, orphan)
    opened = whole.opened
    byline = tag("div", f"{tweet.byline(opened.author)} · tweet {opened.tweet_id}", classes="fm-text fm-muted")
    safe.show(tag("div", byline, tag("div", decode(opened.text), classes="fm-text"), classes="fm-tweet fm-main"))
    # What comes and goes is in a container, so that the fields below keep their place.
    with st.container():
        if orphan:
            safe.notice("warning", "Plus aucun programme ne mène ce débat. Reprenez-le : rien ne sera redemandé.")
        elif isinstance(last := whole.entries[-1], e.Interrupted):
            safe.notice("error", f"Le débat est interrompu. {messages.in_french(last.cause)}")
    gauges = st.container()
    # The verdict first: a phone stacks the columns.
    deciding, reading = st.columns([5, 6], gap="medium")
    with reading:
        with st.container():
            transcript = _replayed(whole)
        with st.container(height=640, border=False, autoscroll=True, key="messages"):
            safe.show(*map(_message, transcript.entries))
            if transcript is whole and whole.state == "running" and not orphan:
                safe.caption("Les modèles réfléchissent…")
    with gauges:
        _gauges(transcript, "Interrompu" if orphan else narration.STATES[transcript.state])
    with deciding:
        with st.container(border=bool(whole.last(e.Verdict))):
            if whole.last(e.Verdict):
                debate_validation.render(whole)
        _votes(transcript)
        _sources(opened)
    if whole.state not in CLOSED:
        _follow(whole, orphan)


def _is_orphan(transcript: Transcript) -> bool:
    quiet = datetime.now(UTC) - transcript.entries[-1].at > _TIME_TO_START
    return transcript.state == "running" and quiet and not is_conducted(session.home(), transcript.id)


@st.fragment(run_every=_REFRESH_SECONDS)
def _follow(shown: Transcript, orphan: bool) -> None:
    """Draws nothing: the page is drawn again only when something has happened, so typing is left alone."""
    if record.refreshed(session.home().journal, shown) != shown or _is_orphan(shown) != orphan:
        st.rerun()


def _controls(transcript: Transcript, orphan: bool) -> None:
    home, state, tweet_id = session.home(), transcript.state, transcript.opened.tweet_id

    @notices.guarded
    def resume() -> None:
        if transcript.phase == "validation":  # no model is needed to read a verdict
            validation.resume(home.journal, transcript.id)
            return
        moderator = debate_validation.moderator()
        validation.resume(home.journal, transcript.id)
        moderator.attend_in_background(transcript.id)

    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Tous les débats", key="back", icon=":material/arrow_back:", on_click=go)
        navigation.tweet_link(tweet_id, "Voir le tweet")
        st.space("stretch")
        if orphan or state in ("stopped", "interrupted"):
            st.button("Reprendre", key="resume", icon=":material/play_arrow:", on_click=resume)
        if state in (*CLOSED, "stopped"):
            st.button("Nouveau débat", key="again", icon=":material/add:", on_click=go, kwargs={"new": tweet_id})
        else:
            arguments = (home.journal, transcript.id, session.reviewer())
            stop = notices.guarded(validation.stop)
            st.button("Arrêter", key="stop", icon=":material/stop_circle:", on_click=stop, args=arguments)


def _replayed(transcript: Transcript) -> Transcript:
    """It follows the debate, unless the person has gone back in it."""
    total, place = len(transcript.entries), f"replayed:{transcript.id}"
    count, key = st.session_state.get(place) or total, f"replay:{transcript.id}:{total}"

    def move() -> None:
        st.session_state[place] = st.session_state[key] if st.session_state[key] < total else None

    if count < total or (transcript.state != "running" and total > 1):
        st.session_state.setdefault(key, count)
        st.slider("Rejouer jusqu’au message", 1, total, key=key, on_change=fields.while_shown(move))
    return transcript if count == total else transcript.until(count)


def _gauges(transcript: Transcript, state: str) -> None:
    ended = transcript.last(e.RoundEnded)
    shown = (
        ("État", state, None),
        ("Phase", narration.PHASES[transcript.phase], None),
        ("Tour", f"{transcript.round} / {transcript.opened.most_rounds}", None),
        (
            "Consensus",
            decimal(ended.consensus if ended else None),
            "Ressemblance des notes que les experts se donnent.",
        ),
        ("Accord", decimal(ended.agreement if ended else None), "Part des cinq étiquettes qui font l’unanimité."),
    )
    figures.row(shown)


def _message(entry: e.AnyEntry) -> Html:
    told = narration.tell(entry)
    if isinstance(entry, e.Scores):
        return tag("div", f"{told.speaker} · {told.title}", classes="fm-tweet fm-muted")
    cited = [
        tag(
            "div",
            f"[{citation.source or '?'}] « {decode(citation.quote)} »",
            None if citation.found else tag("b", " introuvable dans sa source"),
            classes="fm-text fm-muted",
        )
        for citation in told.citations
    ]
    return tag(
        "div",
        tag("div", tag("b", told.speaker), f" · {told.title}", classes="fm-text"),
        chips(told.labels) if told.labels else None,
        *(tag("div", line, classes="fm-text") for line in (told.text, *told.details) if line),
        *cited,
        gate(told.ruling) if told.ruling else None,
        classes=f"fm-tweet fm-{told.tone}",
    )


def _votes(transcript: Transcript) -> None:
    positions = transcript.positions
    if not positions:
        return
    vote = transcript.last(e.Vote) if transcript.phase not in ("argument", "vote") else None
    ended, disputed = transcript.last(e.RoundEnded), narration.disagreements(transcript)
    ballots = [*(statement.labels for statement in positions.values()), *([label_set(vote.labels)] if vote else [])]
    rows: list[list[object]] = [
        [
            wording.LABEL[label],
            *(tag("b" if label in disputed else "span", wording.value(ballot[label])) for ballot in ballots),
        ]
        for label in LABELS
    ]
    if ended and ended.ratings:
        rows.append(["Note des pairs", *(decimal(ended.ratings.get(seat)) for seat in positions), *[""] * bool(vote)])
    if vote:
        rows.append(["Poids", *(decimal(vote.weights.get(seat)) for seat in positions), ""])
    st.subheader("Votes" if vote else "Positions", anchor=False)
    safe.table(["", *(NAMES[seat] for seat in positions), *["Résultat"] * bool(vote)], rows)


def _sources(opened: e.Opened) -> None:
    with st.expander(f"Preuves versées au débat ({len(opened.sources)})"):
        safe.show(
            *(
                tag(
                    "details",
                    tag("summary", f"[{source.ref}] {source.title}"),
                    tag("div", decode(source.text), classes="fm-text fm-tweet"),
                )
                for source in opened.sources
            )
        )
