"""An uploaded file before it is imported: the questions that it raises, and what the answers make of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from freemind_dagster.dashboard import messages, session, uploads
from freemind_dagster.dashboard.components import safe
from freemind_dagster.dashboard.messages import Refusal
from freemind_dagster.domain import french
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.text import readable
from freemind_dagster.domain.tweet import Tweet, byline
from freemind_dagster.ingest import ColumnsNeeded, Refused
from freemind_dagster.pipeline.lifecycle.intake.importing import read_options
from freemind_dagster.storage.journal import imports

Choices = dict[str, Any]

_COLUMNS = {
    "full_text": "Texte du tweet",
    "created_at": "Date",
    "screen_name": "Auteur",
    "id": "Numéro du tweet",
    "in_reply_to": "En réponse à",
}
_DATE_ORDERS = {"day-first": "Le jour d’abord : le 3 avril", "month-first": "Le mois d’abord : le 4 mars"}
_DELIMITERS = {",": "virgule", ";": "point-virgule", "\t": "tabulation"}
_COLLECTORS = {"any table": "Tableau", "X archive": "Archive de X"}
_COLUMNS_SHOWN = 12


@dataclass
class _Upload:
    file: UploadedFile
    columns: ColumnsNeeded | None = None
    asks_date_order: bool = False
    asks_author: bool = False
    last: tuple[Choices, uploads.Preview | InputError] | None = None

    def key(self, name: str) -> str:
        return f"upload:{self.file.file_id}:{name}"

    def choices(self) -> Choices:
        """From the widgets themselves: a press may arrive together with the change before it."""
        state, chosen = st.session_state, Choices()
        if self.columns:
            picked = {name: state.get(self.key(name), self.columns.suggestion.get(name)) for name in _COLUMNS}
            chosen["columns"] = {name: column or "" for name, column in picked.items()}
        if order := state.get(self.key("date_order")):
            chosen["date_order"] = order
        if author := state.get(self.key("author"), "").strip().removeprefix("@"):
            chosen["author"] = author
        return chosen

    def read(self) -> uploads.Preview | InputError:
        """The file is read once for each set of answers. A question that it has raised stays on the page."""
        choices = self.choices()
        if not self.last or self.last[0] != choices:
            try:
                self.last = (choices, self._preview(choices))
            except InputError as error:
                self.last = (choices, error)
        outcome = self.last[1]
        if isinstance(outcome, ColumnsNeeded) and not self.columns and len(outcome.columns) > 1:
            self.columns = outcome
            return self.read()
        self.asks_date_order |= _wants_date_order(outcome)
        self.asks_author |= isinstance(outcome, uploads.Preview) and outcome.report.collector == "X archive"
        return outcome

    def _preview(self, choices: Choices) -> uploads.Preview:
        if columns := choices.get("columns"):
            if not (columns["full_text"] and columns["created_at"]):
                raise Refusal("Il faut au moins la colonne du texte et celle de la date.")
            if len(named := [*filter(None, columns.values())]) != len(set(named)):
                raise Refusal("Une même colonne est choisie deux fois.")
        options = read_options(session.settings()).choosing(None, choices.get("author")).model_copy(update=choices)
        with st.spinner("Lecture du fichier…"):
            return uploads.preview(self.file.name, self.file.getvalue(), options)


def _wants_date_order(outcome: object) -> bool:
    return isinstance(outcome, Refused) and outcome.cause == "date_order"


def render(file: UploadedFile, start: Callable[[UploadedFile, Choices], None]) -> None:
    upload: _Upload | None = st.session_state.get("preview")
    if upload is None or upload.file.file_id != file.file_id:
        upload = st.session_state["preview"] = _Upload(file)

    def confirm() -> None:
        if isinstance(upload.read(), uploads.Preview):
            start(file, upload.choices())

    questions, result = st.container(), st.container()
    with result:
        outcome = upload.read()
        if isinstance(outcome, uploads.Preview):
            _describe(outcome, confirm)
        elif isinstance(outcome, Refusal):
            safe.notice("warning", outcome)
        elif not _wants_date_order(outcome):
            safe.notice("error", f"Ce fichier est refusé, et rien n’a été importé.\n{messages.in_french(outcome)}")
    with questions:
        _ask(upload)


def _ask(upload: _Upload) -> None:
    if needed := upload.columns:
        safe.notice("info", "Les colonnes de ce fichier ne sont pas reconnues. Dites ce que contient chacune.")
        shown = needed.columns[:_COLUMNS_SHOWN]
        safe.table(shown, ([safe.one_line(row.get(name) or "", 60) for name in shown] for row in needed.preview))
        with st.container(horizontal=True):
            for name, label in _COLUMNS.items():
                options = ["", *needed.columns]
                place = options.index(needed.suggestion.get(name, ""))
                st.selectbox(label, options, place, lambda column: column or "(aucune)", key=upload.key(name))
    if upload.asks_date_order:
        question = "Les dates de ce fichier sont ambiguës. Comment lire 03/04/2024 ?"
        st.radio(question, _DATE_ORDERS, None, _DATE_ORDERS.__getitem__, key=upload.key("date_order"), horizontal=True)
    if upload.asks_author:
        st.text_input("De quel compte est cette archive ?", key=upload.key("author"), placeholder="@pseudo", width=300)


def _text(tweet: Tweet) -> str:
    return readable({"full_text": tweet.full_text, "extra": tweet.extra})


def _describe(preview: uploads.Preview, confirm: Callable[[], None]) -> None:
    report, home = preview.report, session.home()
    entries = imports.active(home.journal) if home.exists() else []
    known = next((entry for entry in entries if entry.sha256 == preview.sha256), None)
    with st.container(horizontal=True, vertical_alignment="center"):
        rejected = french.counted(report.rejected, "ligne rejetée")
        st.subheader(f"{french.counted(report.rows, 'tweet')}, {rejected}", anchor=False)
        useless = not report.rows or known is not None
        st.button("Importer et étiqueter", key="start", type="primary", disabled=useless, on_click=confirm)
    if known:
        safe.notice("info", f"Ce fichier a déjà été importé, le {french.moment(known.imported_at)}.")
    if preview.rejected:
        safe.table(("Ligne rejetée", "Cause"), [(row.line, messages.in_french(row.reason)) for row in preview.rejected])
    if preview.tweets:
        first = [
            (french.moment(one.created_at), byline(one.screen_name), safe.shortened(_text(one), 140))
            for one in preview.tweets
        ]
        safe.table(("Date", "Auteur", "Premiers tweets"), first)
    if report.warnings:
        points = (safe.tag("li", messages.in_french(warning)) for warning in report.warnings)
        safe.show(safe.tag("ul", *points, classes="fm-list"), classes="fm-notice fm-warning")
    facts = {
        "Origine": report.collector and _COLLECTORS.get(report.collector, report.collector),
        "Format": " + ".join(filter(None, (report.container, report.compression))),
        "Encodage": report.encoding,
        "Séparateur": report.delimiter and _DELIMITERS.get(report.delimiter, report.delimiter),
        "Période": preview.days and f"du {french.day(min(preview.days))} au {french.day(max(preview.days))}",
        **{label: report.mapping.get(name) for name, label in _COLUMNS.items()},
    }
    safe.caption(" · ".join(f"{name} : {value}" for name, value in facts.items() if value))
