"""The verdicts that wait for a person, for the top of the review queue."""

import streamlit as st

from freemind_dagster.dashboard import navigation, session
from freemind_dagster.dashboard.components import safe
from freemind_dagster.domain import french
from freemind_dagster.storage.journal import debates
from freemind_dagster.storage.queries import debate_tweets

_SHOWN = 10


def render() -> None:
    waiting = debates.waiting(session.home().journal)
    # Always a container, so that what follows keeps its place and its state.
    with st.container():
        if not waiting:
            return
        with session.read() as db:
            texts = debate_tweets.texts(db, list(waiting)[:_SHOWN])
        title = french.counted(len(waiting), "verdict de débat à valider", "verdicts de débat à valider")
        with st.expander(title, icon=":material/forum:"):
            for tweet_id, text in texts.items():
                link, words = st.columns([1, 5], vertical_alignment="center")
                link.page_link(
                    navigation.page("debate"), label="Voir le verdict", query_params={"debate": waiting[tweet_id].id}
                )
                with words:
                    safe.text(safe.one_line(text, 150))
