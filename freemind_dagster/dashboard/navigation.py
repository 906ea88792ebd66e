"""The pages. Each is a module of `pages`, imported when it is first opened, and its name is its address."""

import importlib

import streamlit as st

from freemind_dagster.dashboard import session

_SECTIONS = {
    "Au quotidien": {
        "cases": ("À traiter", "priority_high"),
        "triage": ("Par jour", "calendar_today"),
        "incidents": ("Incidents", "cell_tower"),
        "replies": ("Réponses", "reply"),
        "briefs": ("Synthèses", "description"),
        "trends": ("Tendances", "trending_up"),
    },
    "Étiquettes": {
        "explore": ("Explorer", "search"),
        "review": ("Relire", "rate_review"),
        "debate": ("Débats", "forum"),
    },
    "Données": {
        "upload": ("Importer", "upload_file"),
        "workflows": ("Parcours", "route"),
    },
}
_PAGES = {name: page for section in _SECTIONS.values() for name, page in section.items()}


def page(name: str) -> "st.Page":
    """For `st.page_link` and `st.switch_page`."""

    def render() -> None:
        if name != "explore" or "tweet" not in st.query_params:
            st.session_state["came_from"] = (name, st.query_params.to_dict())
        needs_tweets = name != "upload" and not session.has_tweets()
        importlib.import_module(f"{__package__}.pages.{'upload' if needs_tweets else name}").render()

    title, icon = _PAGES[name]
    return st.Page(render, title=title, icon=f":material/{icon}:", url_path=name)


def current(*, hidden: bool) -> "st.Page":
    # Streamlit serves its default page at / alone, which would leave that page's own address unknown.
    start = st.Page(_start, title="Accueil", default=True, visibility="hidden")
    sections = {title: [page(name) for name in names] for title, names in _SECTIONS.items()}
    return st.navigation({"": [start], **sections}, position="hidden" if hidden else "sidebar", expanded=True)


def _start() -> None:
    st.switch_page(page("cases" if session.has_tweets() else "upload"))


def tweet_link(tweet_id: str, label: str = "Ouvrir") -> None:
    """A link to the tweet's thread, answers and trace."""
    st.page_link(page("explore"), label=label, icon=":material/open_in_full:", query_params={"tweet": tweet_id})


def back_link() -> bool:
    """From a tweet to the page that it was opened on, as it was left. False, and no link, if that is the explorer."""
    name, params = st.session_state.get("came_from", ("explore", {}))
    if name != "explore":
        label = f"Retour à « {_PAGES[name][0]} »"
        st.page_link(page(name), label=label, icon=":material/arrow_back:", query_params=params)
    return bool(name != "explore")
