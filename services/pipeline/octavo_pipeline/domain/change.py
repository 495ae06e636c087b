"""What a batch of decisions did to a book. All that must be stored or set in motion follows from the difference."""

from dataclasses import dataclass, field
from functools import cached_property

from octavo_pipeline.domain.book import Book, Job, Page
from octavo_pipeline.domain.transitions import State


@dataclass
class Change:
    before: Book
    after: Book
    closed_jobs: list[Job] = field(default_factory=list)

    @cached_property
    def pages(self) -> list[tuple[Page | None, Page]]:
        """Each changed page, as it was and as it is. Read it only once the batch is decided."""
        was = self.before.pages if self.before.state != State.IMPORTING else {}
        now = self.after.pages if self.after.state != State.IMPORTING else {}
        return [(was.get(number), page) for number, page in now.items() if page is not was.get(number)]

    @property
    def import_ended(self) -> bool:
        return self.before.state == State.IMPORTING != self.after.state

    @property
    def deleted(self) -> bool:
        return self.before.state != State.DELETED == self.after.state

    @property
    def finished(self) -> bool:
        return self.after.state != self.before.state and self.after.state in (State.COMPLETE, State.CANCELLED)

    def dispatches_ended(self) -> list[Page]:
        if self.deleted:
            return [was for was in self.before.pages.values() if was.dispatched]
        return [
            was for was, page in self.pages if was and was.dispatched and (page.turn != was.turn or not page.dispatched)
        ]

    def dispatches_begun(self) -> list[Page]:
        begun = (page for was, page in self.pages if page.dispatched and page.turn != (was.turn if was else 0))
        return sorted(begun, key=lambda page: page.number)

    def corrected(self) -> list[Page]:
        return [page for was, page in self.pages if page.correction_id not in (None, was and was.correction_id)]

    def alternatives(self) -> list[tuple[str, int]]:
        """The ID of each paragraph's redo that has succeeded, and the turn that did it."""
        return [
            (was.paragraph.id, page.alternative_turn)
            for was, page in self.pages
            if was and was.paragraph and page.alternative_turn and page.alternative_turn != was.alternative_turn
        ]

    def accepted(self) -> list[Page]:
        return [page for was, page in self.pages if was and page.text_turn != was.text_turn and not page.correction_id]
