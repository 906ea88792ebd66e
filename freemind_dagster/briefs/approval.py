"""A person's reading of a brief. What they save is what they saw, or else nothing."""

from collections.abc import Set
from dataclasses import dataclass, replace
from functools import cached_property

from freemind_dagster.briefs import compose
from freemind_dagster.domain.brief import Brief, Evidence, Item, Sentence, Status
from freemind_dagster.storage.journal import brief_records
from freemind_dagster.storage.journal.brief_records import Record
from freemind_dagster.storage.journal.database import Journal


@dataclass(frozen=True)
class Reading:
    """The evidence and the journal's record, as they were when the brief was shown."""

    validated: Evidence
    record: Record

    @cached_property
    def brief(self) -> Brief:
        return compose.finish(self.validated, self.record)

    @property
    def items(self) -> list[Item]:
        """Kept or struck, in an order that striking doesn't change."""
        shown = self.brief.evidence
        sentences = [item for item in (*shown.items, *shown.struck) if isinstance(item, Sentence)]
        return [*self.validated.items, *sorted(sentences, key=lambda sentence: sentence.key)]

    def strike(self, journal: Journal, keys: Set[str], reviewer: str) -> "Reading":
        """`keys` are all the items that this person leaves out. Raises Overtaken."""
        shown = self.brief.evidence
        brief_records.strike(journal, shown, set(keys), reviewer, self.record)
        unseen = self.record.struck - {item.key for item in shown.struck}
        return replace(self, record=replace(self.record, struck=unseen | set(keys)))

    def decide(self, journal: Journal, status: Status, reviewer: str, note: str) -> None:
        """Raises Overtaken."""
        brief_records.decide(journal, self.brief.evidence, status, reviewer, note, self.record)
