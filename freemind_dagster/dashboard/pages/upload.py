"""Importer: upload an export, see how it will be read, and follow the run."""

from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from freemind_dagster.dashboard import navigation, session, uploads
from freemind_dagster.dashboard.components import notices, safe
from freemind_dagster.dashboard.serving import jobs
from freemind_dagster.domain import bundle, french
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.flow import UPSTREAM
from freemind_dagster.pipeline.lifecycle import inbox
from freemind_dagster.pipeline.lifecycle.importing import read_options
from freemind_dagster.storage.journal import imports

_SAMPLE = bundle.DATA / "sample_tweets.csv"
_LINES_SHOWN = 8
_DELIMITERS = {",": "virgule", ";": "point-virgule", "\t": "tabulation"}
# A run's progress lines start with the name of their step.
_STAGES = {
    "Lecture du fichier": ("raw_tweets", "deduped_tweets", "daily_stats"),
    "Reconstitution des fils": ("tweet_context",),
    "Étiquetage par les agents": tuple(step for step in UPSTREAM if step.startswith("labels_")),
    "Contrôle des étiquettes": ("checked_labels", "tweets_enriched"),
    "Publication": ("published",),
}


def render() -> None:
    status = jobs.run(session.home()).status()
    running = status is not None and status.running
    empty = not session.has_tweets()
    st.title("Bienvenue dans FreeMind" if empty else "Importer", anchor=False)
    notices.show()
    if running:
        _progress()
        return
    if status:
        _outcome(status, empty)
    if empty:
        st.markdown(
            "FreeMind lit les tweets adressés à Free, les étiquette, contrôle ces étiquettes et vous montre à qui "
            "répondre d’abord. Pour commencer, déposez un export, ou essayez avec des tweets inventés."
        )
        st.button(
            "Essayer avec l’exemple", key="sample", icon=":material/play_arrow:", on_click=_start, args=(_SAMPLE,)
        )
    file = st.file_uploader(
        "Export de tweets : CSV, xlsx ou JSON, avec les colonnes id, created_at, full_text et screen_name",
        key=f"file_{st.session_state.get('uploads', 0)}",
    )
    if file:
        _preview(file)
    else:
        _waiting(failed=status is not None and status.exit_code != 0)
    _imports()


@notices.guarded
def _start(file: UploadedFile | Path | None = None) -> None:
    if file:
        uploads.deliver(session.home(), file.name, file.read_bytes() if isinstance(file, Path) else file.getvalue())
    st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
    st.session_state.pop("preview", None)
    jobs.run(session.home()).start({})


def _preview(file: UploadedFile) -> None:
    if st.session_state.get("preview", (None,))[0] != file.file_id:
        try:
            with st.spinner("Lecture du fichier…"):
                found = uploads.preview(file.name, file.getvalue(), read_options(session.settings()))
        except InputError as error:
            safe.notice("error", f"Ce fichier est refusé, et rien n’a été importé.\n{error}")
            return
        st.session_state["preview"] = (file.file_id, found)
    preview: uploads.Preview = st.session_state["preview"][1]
    report = preview.report
    with st.container(horizontal=True, vertical_alignment="center"):
        rejected = french.counted(report.rejected, "ligne rejetée")
        st.subheader(f"{french.counted(report.rows, 'tweet')}, {rejected}", anchor=False)
        st.button(
            "Importer et étiqueter",
            key="start",
            type="primary",
            disabled=not report.rows,
            on_click=_start,
            args=(file,),
        )
    for warning in report.warnings:
        safe.notice("warning", warning)
    facts = {
        "Format": report.container,
        "Encodage": report.encoding,
        "Séparateur": report.delimiter and _DELIMITERS.get(report.delimiter, report.delimiter),
        "Dates": report.date_format,
        "Période": preview.days and f"du {french.day(min(preview.days))} au {french.day(max(preview.days))}",
    }
    known = {name: value for name, value in facts.items() if value}
    safe.table(list(known), [known.values()])
    safe.caption(f"Colonnes : {', '.join(report.columns)}")
    if preview.rejected:
        safe.table(("Ligne rejetée", "Cause"), [(row.line, row.reason) for row in preview.rejected])
    if preview.tweets:
        first = [(french.moment(t.created_at), t.screen_name, safe.one_line(t.full_text, 140)) for t in preview.tweets]
        safe.table(("Date", "Auteur", "Premiers tweets"), first)


def _waiting(*, failed: bool) -> None:
    if waiting := inbox.new_files(session.home(), read_options(session.settings())):
        safe.notice("info", f"En attente dans le dossier inbox : {', '.join(file.name for file in waiting.values())}")
    if waiting or failed:
        st.button("Lancer le traitement", key="resume", type="primary", on_click=_start)


@st.fragment(run_every=1)
def _progress() -> None:
    status = jobs.run(session.home()).status()
    if status is None or not status.running:
        st.rerun()
    reached = max(
        (place for place, steps in enumerate(_STAGES.values()) for line in status.lines if line.startswith(steps)),
        default=0,
    )
    st.progress((reached + 0.5) / len(_STAGES), f"Étape {reached + 1} sur {len(_STAGES)} : {list(_STAGES)[reached]}")
    st.caption("Vous pouvez fermer cet onglet : le traitement continue.")
    safe.show("\n".join(status.lines[-_LINES_SHOWN:]), classes="fm-text fm-log fm-notice fm-neutral")


def _outcome(status: jobs.Status, empty: bool) -> None:
    with st.container(border=True):
        if status.exit_code == 0:
            with st.container(horizontal=True, vertical_alignment="center"):
                safe.notice("success", "Le dernier traitement est terminé.")
                if not empty:
                    st.page_link(navigation.page("triage"), label="Voir les tweets à traiter")
                    st.page_link(navigation.page("explore"), label="Explorer les tweets")
        else:
            cause = "\n".join(status.lines[-2:]) if status.exit_code else "Il a été interrompu."
            safe.notice("error", f"Le dernier traitement n’a pas abouti. Ce qui était fait est conservé.\n{cause}")
        for line in status.lines:
            if line.startswith("Warning:") or "already imported" in line:
                safe.notice("warning", line)
        with st.expander("Journal du traitement"):
            safe.show("\n".join(status.lines), classes="fm-text fm-log")


def _imports() -> None:
    home = session.home()
    if entries := imports.active(home.journal) if home.exists() else []:
        st.subheader("Fichiers importés", anchor=False)
        rows = [
            (
                entry.name,
                french.moment(entry.imported_at),
                *(french.number(entry.report[n]) for n in ("rows", "rejected")),
            )
            for entry in reversed(entries)
        ]
        safe.table(("Fichier", "Importé le", "Tweets", "Lignes rejetées"), rows)
