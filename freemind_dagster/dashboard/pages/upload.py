"""Importer: upload an export, see how it will be read, and follow the run."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from freemind_dagster.dashboard import messages, navigation, session, uploads
from freemind_dagster.dashboard.components import notices, safe, status_bar, upload_preview
from freemind_dagster.dashboard.serving import jobs
from freemind_dagster.domain import bundle, french
from freemind_dagster.domain.flow import UPSTREAM
from freemind_dagster.ingest import ReadOptions
from freemind_dagster.pipeline.lifecycle.intake import inbox
from freemind_dagster.pipeline.lifecycle.intake.importing import read_options
from freemind_dagster.storage.journal import imports

_SAMPLE = bundle.DATA / "sample_tweets.csv"
_FILES_SHOWN = 100
# A run's progress lines start with the name of their step.
_STAGES = {
    "Lecture du fichier": ("raw_tweets", "deduped_tweets", "daily_stats"),
    "Reconstitution des fils": ("tweet_context",),
    "Étiquetage par les agents": tuple(step for step in UPSTREAM if step.startswith("labels_")),
    "Contrôle des étiquettes": ("checked_labels", "tweets_enriched"),
    "Publication": ("published",),
}


class _Work(NamedTuple):
    run: jobs.Status | None
    waiting: list[str]
    """The inbox's files that no run has read."""

    @property
    def running(self) -> bool:
        return self.run is not None and self.run.running


def _work() -> _Work:
    # In this order, a run that ends in between is still shown as going on, never as done with a file unread.
    run = jobs.run(session.home()).status()
    return _Work(run, [file.name for file in inbox.new_files(session.home(), _options()).values()])


def _options() -> ReadOptions:
    return read_options(session.settings())


def render() -> None:
    work, empty = _work(), not session.has_tweets()
    refused = inbox.refused(session.home(), _options())
    st.title("Bienvenue dans FreeMind" if empty else "Importer", anchor=False)
    notices.show()
    # In containers, so that a file being uploaded keeps its place as runs start and end.
    with st.container():
        if work.running or work.waiting:
            _follow(work)
        if not work.running:
            _outcome(work, complete=not (empty or refused))
    with st.container():
        if empty and not work.running:
            st.markdown(
                f"FreeMind lit les tweets adressés à {session.settings().branding.name}, les étiquette, contrôle ces "
                "étiquettes et vous montre à qui répondre d’abord. Pour commencer, déposez un export, ou "
                "essayez avec des tweets inventés."
            )
            st.button(
                "Essayer avec l’exemple", key="sample", icon=":material/play_arrow:", on_click=_start, args=(_SAMPLE,)
            )
    file = st.file_uploader(
        "Fichier de tweets : CSV, xlsx, JSON, Parquet ou le tweets.js d’une archive de X, compressé en gzip ou non",
        key=f"file_{st.session_state.get('uploads', 0)}",
    )
    with st.container():
        if file:
            upload_preview.render(file, _start)
    _files(work, refused)
    if not (empty or work.running):  # an upgrade or a changed setting leaves work that only a run finds
        st.button("Relancer le traitement", key="rerun", type="tertiary", icon=":material/refresh:", on_click=_start)


@notices.guarded
def _start(file: UploadedFile | Path | None = None, choices: upload_preview.Choices | None = None) -> None:
    """During a run, the file waits for the next, which the server starts."""
    if file:
        content = file.read_bytes() if isinstance(file, Path) else file.getvalue()
        uploads.deliver(session.home(), file.name, content, choices)
    jobs.run(session.home()).start({})
    if file:
        st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
        st.session_state.pop("preview", None)


@st.fragment(run_every=1)
def _follow(shown: _Work) -> None:
    now = _work()
    if (now.running, now.waiting) != (shown.running, shown.waiting):
        st.rerun()
    if not (now.run and now.running):
        return
    reached = max(
        (place for place, steps in enumerate(_STAGES.values()) for line in now.run.lines if line.startswith(steps)),
        default=0,
    )
    st.progress((reached + 0.5) / len(_STAGES), f"Étape {reached + 1} sur {len(_STAGES)} : {list(_STAGES)[reached]}")
    if now.run.lines and now.run.lines[-1].startswith("Another run"):
        st.caption("Un autre traitement passe d’abord.")
    st.caption("Vous pouvez fermer cet onglet : le traitement continue.")


def _outcome(work: _Work, *, complete: bool) -> None:
    run, home = work.run, status_bar.current()
    left = not home.running and (home.last_run_failed or home.waiting_days or home.unfinished)  # by a command, too
    failed = run is not None and run.exit_code != 0
    if run and failed:
        cause = messages.in_french(run.error) if run.error else "Il a été interrompu."
        safe.notice("error", f"Le dernier traitement n’a pas abouti. Ce qui était fait est conservé.\n{cause}")
    elif run and complete and not (work.waiting or left):
        with st.container(horizontal=True, vertical_alignment="center"):
            safe.notice("success", "Le dernier traitement est terminé.")
            st.page_link(navigation.page("cases"), label="Voir les dossiers à traiter")
            st.page_link(navigation.page("explore"), label="Explorer les tweets")
    if work.waiting or failed or left:
        with st.container(horizontal=True, vertical_alignment="center"):
            safe.notice("info", "Des tweets déjà déposés attendent la fin de leur traitement.")
            st.button("Lancer le traitement", key="resume", on_click=_start)
    if run:
        warnings = sum(line.startswith("Warning:") for line in run.lines)
        with st.expander("Journal technique" + f" ({french.counted(warnings, 'avertissement')})" * bool(warnings)):
            safe.show("\n".join(run.lines), classes="fm-text fm-log")


def _files(work: _Work, refused: Mapping[str, str]) -> None:
    home = session.home()
    waits = "En attente : le traitement en cours ou le suivant le lira" if work.running else "En attente de traitement"
    rows = [_file(name, waits, "warning") for name in work.waiting]
    rows += [_file(name, f"Refusé. {messages.in_french(why)}", "error") for name, why in refused.items()]
    for entry in reversed(imports.active(home.journal) if home.exists() else []):
        tweets, rejected = french.counted(entry.report["rows"], "tweet"), entry.report["rejected"]
        state = f"Importé le {french.moment(entry.imported_at)} : {tweets}"
        state += f", {french.counted(rejected, 'ligne rejetée')}" if rejected else ""
        rows.append(_file(entry.name, state, "neutral"))
    if rows:
        st.subheader("Fichiers", anchor=False)
        safe.table(("Fichier", "État"), rows[:_FILES_SHOWN])


def _file(name: str, state: str, tone: str) -> tuple[str, safe.Html]:
    return name, safe.tag("span", state, classes=f"fm-chip fm-{tone}")
