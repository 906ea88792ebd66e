"""Explorer: filters, figures, charts and the table; or the tweet that the URL names."""

from collections import Counter
from collections.abc import Sequence

import streamlit as st

from freemind_dagster.dashboard import navigation, session, wording
from freemind_dagster.dashboard.components import (
    actions,
    browser,
    charts,
    deciding,
    declared,
    editor,
    fields,
    filter_bar,
    notices,
    offers,
    safe,
    tweet_table,
    tweet_view,
)
from freemind_dagster.domain import french
from freemind_dagster.domain.declarations import Declaration
from freemind_dagster.review import cases
from freemind_dagster.storage.journal import reviews
from freemind_dagster.storage.queries import coverage, current_tables, explorer
from freemind_dagster.storage.queries.coverage import Gap
from freemind_dagster.storage.queries.explorer import Listing
from freemind_dagster.storage.queries.filters import Filters
from freemind_dagster.storage.warehouse.connection import Db

_EXPORTS = {
    "Excel (.xlsx)": ("xlsx", False),
    "CSV pour tableur": ("csv", False),
    "CSV brut, réimportable": ("csv", True),
    "Parquet": ("parquet", False),
    "JSON Lines": ("jsonl", False),
}


def render() -> None:
    filters = actions.filters()
    with st.container():
        if tweet_id := st.query_params.get("tweet"):
            _tweet(tweet_id)
        else:
            _list(filters)
    offers.render()


def _list(filters: Filters) -> None:
    seen = reviews.last_id(session.home().journal)
    with session.read() as db:
        listing = explorer.listing(db, filters, actions.order(), actions.page())
        span, gaps = explorer.span(db), _gaps(db, session.settings().gap_days, current_tables.version(session.home()))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Explorer", anchor=False)
        _export(filters, listing.total)
    notices.show()
    deciding.conflicts()
    filter_bar.render(filters, span)
    if not listing.total:
        st.info(f"Aucun tweet ne correspond. L’export va du {french.day(span[0])} au {french.day(span[1])}.")
        return
    _figures(listing)
    with st.container():
        if listing.slices:
            _charts(listing, gaps, filters)
    _table(listing, seen, f"{filters.params()} {actions.order()} {listing.page}")


@st.cache_data(max_entries=4, show_spinner=False)
def _gaps(_db: Db, gap_days: int, version: str) -> list[Gap]:
    """They depend on no filter, and take a scan of every tweet."""
    return coverage.gaps(_db, gap_days)


def _export(filters: Filters, total: int) -> None:
    ready: actions.Download | None = st.session_state.get("download")
    if ready and ready.filters == filters:
        label = f"Télécharger {ready.name} ({french.counted(total, 'tweet')})"
        icon = ":material/download:"
        st.download_button(label, ready.content, ready.name, type="primary", icon=icon, on_click="ignore")

    @notices.guarded
    def prepare() -> None:
        kind, verbatim = _EXPORTS[st.session_state["export"]]
        with st.spinner("Préparation du fichier…"):
            actions.export(kind, verbatim=verbatim)

    st.menu_button("Exporter", list(_EXPORTS), key="export", on_click=prepare, disabled=not total)


def _figures(listing: Listing) -> None:
    types: Counter[str] = Counter()
    for part in listing.slices:
        if part.type_probleme not in (None, "autre"):
            types[wording.value(part.type_probleme)] += part.tweets
    share = listing.useful / listing.customers if listing.customers else None
    columns = st.container(key="figures").columns([1.35, 0.9, 1.35, 1.1, 0.8, 1.4], border=True)
    columns[0].metric("Tweets de clients", french.number(listing.customers), help="Seuls les clients sont comptés.")
    columns[1].metric("Utiles", french.percent(share))
    columns[2].metric("Gravité moyenne", french.number(listing.mean_gravity, 1), help="Des tweets utiles, de -10 à 10.")
    columns[3].metric("Avertissements", french.number(listing.warnings))
    columns[4].metric("Échecs", french.number(listing.fails))
    with columns[5]:
        lines = (
            safe.tag(
                "div", safe.tag("span", name), safe.tag("b", french.percent(count / listing.useful)), classes="fm-pair"
            )
            for name, count in types.most_common(3)
        )
        safe.show(safe.tag("div", "Premiers sujets", classes="fm-muted"), *lines if types else [french.NOTHING])


def _charts(listing: Listing, gaps: Sequence[Gap], filters: Filters) -> None:
    time = charts.timeline(listing.slices, gaps)
    left, right = st.columns([3, 2], border=True)
    with left:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**Tweets utiles par {time.unit}**", width="stretch")
            label = _breakdown()
        if label:
            with session.read() as db:
                chart = charts.volume_by(label, explorer.counts_by(db, filters, label), time)
        else:
            chart = charts.volume(listing.slices, time)
        st.echarts_chart(chart, height=200, alt=f"Tweets utiles par {label.name if label else 'type de problème'}")
    with right:
        st.markdown(f"**Gravité moyenne par {time.unit}**")
        st.echarts_chart(charts.gravity(listing.slices, time), height=200, alt="Gravité moyenne")


def _breakdown() -> Declaration | None:
    """The label that splits the bars, which the URL holds. None for the type of problem."""
    labels = {label.name: label for label in declared.labels()}
    words = {"": wording.LABEL["type_probleme"]} | {name: label.french for name, label in labels.items()}
    chosen = labels.get(st.query_params.get("by", ""))
    follow = filter_bar.bound("by", chosen.name if chosen else "")
    st.selectbox(
        "Ventiler par", list(words), format_func=words.__getitem__, label_visibility="collapsed", width=190, **follow
    )
    return chosen


def _table(listing: Listing, seen: int, view: str) -> None:
    browser.scroll_here(view if st.session_state.pop("turned", False) else None)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(french.counted(listing.total, "tweet"), anchor=False)
        if deciding.count():
            deciding.undo_button()
        orders, follow = filter_bar.ORDERS, filter_bar.bound("order", actions.order())
        st.selectbox(
            "Tri", list(orders), format_func=orders.__getitem__, label_visibility="collapsed", width=170, **follow
        )
    tweet_table.render(listing.rows, seen, view, actions.open_tweet)
    if listing.pages > 1:
        key = f"page_{listing.page}_of_{listing.pages}"  # a new widget whenever the URL has moved without it

        def turn() -> None:
            st.query_params["page"] = str(st.session_state[key])
            st.session_state["turned"] = True

        st.pagination(listing.pages, default=listing.page, key=key, on_change=fields.while_shown(turn))


def _tweet(tweet_id: str) -> None:
    case = cases.load(session.home(), session.settings().accounts, tweet_id)
    browser.note_open(tweet_id)
    browser.scroll_here(tweet_id)
    with st.container(horizontal=True, vertical_alignment="center"):
        if not navigation.back_link():
            st.button("Retour à la liste", key="back", icon=":material/arrow_back:", on_click=actions.close_tweet)
        st.space("stretch")
        if case:
            st.page_link(navigation.page("debate"), label="Débattre", query_params={"tweet": case.id})
            tweet_view.link_to_x(case.id)
        deciding.undo_button(with_key=True, about=tweet_id)
    notices.show()
    deciding.conflicts()
    if case is None:
        safe.notice("warning", f"Aucun tweet étiqueté n’a le numéro {tweet_id}.")
        return
    case = editor.hold(case)
    left, right = st.columns(2, gap="medium")
    with left:
        safe.show(tweet_view.chips(case.row))
        tweet_view.thread(case)
    with left, st.container(key="details"):
        st.subheader("Réponses des agents", anchor=False)
        tweet_view.answers(case)
        st.subheader("Contrôle", anchor=False)
        tweet_view.trace(case)
        if case.history:
            st.subheader("Décisions", anchor=False)
            tweet_view.history(case)
    with right, st.container(border=True):
        editor.render(lambda: _reset_button(case))
    details = st.expander("Pourquoi ces étiquettes ?", key="explanation", on_change="rerun")
    if details.open:
        from freemind_dagster.dashboard.components.explanation import render_explanation

        with details:
            render_explanation(case.id)


def _reset_button(case: cases.Case) -> None:
    if case.history and case.history[-1].labels:
        reset = notices.guarded(deciding.save)
        st.button("Revenir au modèle", key=f"reset:{case.id}", on_click=reset, args=({case.id: None}, case.seen))
