"""Striking a brief's items, and deciding on it. Each tick is saved at once, and each widget belongs to its period."""

from dataclasses import dataclass

import streamlit as st

from freemind_dagster.briefs import compose, document
from freemind_dagster.briefs.approval import Reading
from freemind_dagster.dashboard import session
from freemind_dagster.dashboard.components import fields, notices
from freemind_dagster.dashboard.messages import Refusal
from freemind_dagster.domain.brief import Item, Status
from freemind_dagster.storage.journal.brief_records import Overtaken

_WANTED: dict[Status, str] = {"approved": "l’approuver", "rejected": "la rejeter", "draft": "la remettre en brouillon"}


@dataclass(frozen=True)
class Controls:
    reading: Reading

    def box(self, item: Item, label: str) -> None:
        brief, key = self.reading.brief, self._key(f"keep:{item.key}")
        # Only when it differs: setting a box also undoes a click that is on its way.
        if st.session_state.get(key) != (kept := item not in brief.evidence.struck):
            st.session_state[key] = kept
        st.checkbox(label, key=key, on_change=fields.while_shown(self._save), disabled=brief.status != "draft")

    def decision(self) -> None:
        """For a horizontal container."""
        st.text_input(
            "Note",
            key=self._key("note"),
            placeholder="Note (facultative)",
            max_chars=200,
            label_visibility="collapsed",
            width=340,
            persist_state="session",
        )
        if self.reading.brief.status == "draft":
            st.button("Approuver", key=self._key("approve"), type="primary", on_click=self._save, args=("approved",))
            st.button("Rejeter", key=self._key("reject"), on_click=self._save, args=("rejected",))
        else:
            st.button("Remettre en brouillon", key=self._key("reopen"), on_click=self._save, args=("draft",))

    def conflict(self) -> None:
        key = self._key("overtaken")
        with st.container():
            if (wanted := st.session_state.get(key)) and (theirs := self.reading.record.decision):
                lines = [
                    f"Conflit : {theirs.reviewer} a décidé avant vous, et rien n’a été changé.",
                    document.status(self.reading.brief).text,
                    f"Vous vouliez {_WANTED[wanted]}.",
                ]
                notices.conflict(lines, lambda: st.session_state.pop(key, None), lambda: self._save(wanted))

    def prose(self) -> None:
        @notices.guarded
        def write() -> None:
            brief = self._ticked().brief
            with st.spinner("Le modèle rédige…"):
                if compose.add_prose(session.settings(), session.home().journal, brief, again=True):
                    notices.confirm("Paragraphe rédigé.")

        if session.settings().brief_prose and self.reading.brief.status == "draft":
            st.button("Faire rédiger le paragraphe", key=self._key("prose"), on_click=write)

    def _key(self, name: str) -> str:
        return f"brief:{self.reading.validated.period.key}:{name}"

    def _ticked(self) -> Reading:
        """From the boxes themselves: a press may arrive together with the tick before it."""
        shown, state = self.reading.brief.evidence, st.session_state
        kept = {item.key: state.get(self._key(f"keep:{item.key}"), item in shown.items) for item in self.reading.items}
        struck = {key for key, ticked in kept.items() if not ticked}
        try:
            return self.reading.strike(session.home().journal, struck, session.reviewer())
        except Overtaken:
            raise Refusal("Quelqu’un vient de décider de cette synthèse : rien n’y a été changé.") from None

    @notices.guarded
    def _save(self, status: Status | None = None) -> None:
        reading, state = self._ticked(), st.session_state
        if status is None:
            return
        try:
            reading.decide(session.home().journal, status, session.reviewer(), state.get(self._key("note"), ""))
        except Overtaken as overtaken:
            if overtaken.record.decision == reading.record.decision:
                raise Refusal("Quelqu’un vient de rayer ou de rétablir un élément. Relisez, puis décidez.") from None
            state[self._key("overtaken")] = status
        else:
            state.pop(self._key("overtaken"), None)
            state[self._key("note")] = ""
