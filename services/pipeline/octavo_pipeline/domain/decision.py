"""A decision in the making: a copy of the book, the events so far, and the steps that all commands share."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from octavo_messaging.envelope import derived_id
from octavo_messaging.messages import book_events as events
from octavo_messaging.messages.book_events import BookEvent
from octavo_pipeline.domain.book import Book, Job, Page, PageState, Rules
from octavo_pipeline.domain.transitions import State, allowed
from octavo_translation.catalogue import Offer


@dataclass
class Decision:
    book: Book
    now: datetime
    rules: Rules
    events: list[BookEvent] = field(default_factory=list)
    closed_jobs: list[Job] = field(default_factory=list)

    def move(self, state: State, event: BookEvent) -> None:
        if state != self.book.state:
            assert allowed(self.book.state, state), f"{self.book.state} cannot become {state}"
            self.book.state = state
            self.events.append(event)

    def adopt(self, offer: Offer) -> None:
        self.book.tier, self.book.steps, self.book.character_price_micros = offer.name, list(offer.steps), offer.price

    def price(self, characters: int) -> int:
        return math.ceil(characters * self.book.character_price_micros)

    def change(self, page: Page, **changes: Any) -> None:
        """Every change to a page goes through here, which keeps the totals right without reading the other pages."""
        self.count(page, -1)
        self.book.pages[page.number] = page = page._replace(**changes)
        self.count(page, +1)

    def count(self, page: Page, sign: int) -> None:
        book = self.book
        setattr(book, page.state, getattr(book, page.state) + sign)
        if page.state in (PageState.PENDING, PageState.FAILED):
            book.quote_micros += sign * page.price_micros
        if page.dispatched and book.job:
            book.job = book.job._replace(remaining=book.job.remaining + sign)

    def pages(self, state: PageState) -> list[Page]:
        found = [page for _, page in sorted(self.book.pages.items()) if page.state == state]
        assert len(found) == getattr(self.book, state), "this decision needs every page"
        return found

    def dispatch(self, page: Page, not_before: datetime | None = None, **changes: Any) -> None:
        self.change(page, turn=page.turn + 1, dispatched=True, not_before=not_before, **changes)

    def settle(self, page: Page, state: PageState, **changes: Any) -> None:
        """The page needs no more work. A dispatch still under way is superseded."""
        if redo := page.paragraph:
            changes |= {"paragraph": None, "characters": redo.page_characters, "price_micros": redo.page_price_micros}
        self.change(page, state=state, dispatched=False, wanted=False, not_before=None, **changes)

    @property
    def expires_soon(self) -> bool:
        return self.book.expires_at is not None and self.now >= self.book.expires_at - self.rules.retention_margin

    def open_job(self, pages: list[Page]) -> None:
        book = self.book
        assert book.job is None
        self.want(pages)
        book.jobs_opened += 1
        book.job = Job(derived_id(book.id, "job", book.jobs_opened), len(pages), pages[0].price_micros, self.now)
        if book.state != State.PAUSED_NEEDS_CREDIT:  # which lasts until a hold is really granted
            self.move(State.PROCESSING, events.BookStarted())
        self.events.append(events.JobOpened(book.job.id, [p.number for p in pages], [p.price_micros for p in pages]))

    def want(self, pages: Iterable[Page]) -> None:
        for page in pages:
            if not page.wanted:
                self.change(page, wanted=True)

    def close_job(self, outcome: str) -> None:
        """However a job ends, its close is published: that is what frees its hold."""
        if job := self.book.job:
            self.book.job = None
            for page in self.pages(PageState.PENDING):
                if page.dispatched:
                    self.change(page, dispatched=False, not_before=None)
            self.closed_jobs.append(job._replace(remaining=0, closed_at=self.now, outcome=outcome))
            self.events.append(events.JobClosed(job.id, outcome, job.translated, job.failed))

    def end_run(self) -> None:
        self.book.auto_advance = False
        for page in self.pages(PageState.PENDING):
            if page.wanted:
                self.change(page, wanted=False)

    def advance(self) -> None:
        """After any change to the pages: close a job that is over or out of date, and pick what follows."""
        job = self.book.job
        if job and job.funded_at and job.remaining:
            return
        if job and job.funded_at:
            self.close_job("failed" if job.failed and not job.translated else "finished")
        elif job:  # billing has yet to answer, and would hold a stale price
            self.close_job("superseded")
        pending = self.pages(PageState.PENDING)
        following = [page for page in pending if page.wanted]
        if self.book.auto_advance and not (following and self.book.batch_size):
            following = pending[: self.book.batch_size]
        if following and not self.expires_soon:
            self.open_job(following)
        else:
            self.rest("batch_finished" if job else "reopened")

    def rest(self, reason: str) -> None:
        book = self.book
        self.end_run()
        if book.pending:
            if reason == "batch_finished":
                book.batch_ended_at = self.now
            self.move(State.READY, events.BookReady(reason))
        elif book.failed:
            self.move(State.FAILED, events.BookFailed(book.failed))
        else:
            self.move(State.COMPLETE, events.BookCompleted(book.translated, book.charged_micros))
