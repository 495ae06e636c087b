"""What the importer, billing, the dispatcher and the timers tell a book. One that comes too late changes nothing."""

from datetime import datetime, timedelta

from octavo_messaging.messages import book_commands as commands
from octavo_messaging.messages import book_events as events
from octavo_pipeline.domain import user_commands
from octavo_pipeline.domain.book import Job, PageState
from octavo_pipeline.domain.decision import Decision
from octavo_pipeline.domain.transitions import State
from octavo_runtime.backoff import backoff


def create(d: Decision, command: commands.ImportBook, asked: datetime) -> None:
    book = d.book
    if book.state == State.IMPORTING and book.target_language is None:
        book.source_language, book.target_language = command.source_language, command.target_language
        book.previous_book_id, book.created_at = command.previous_book_id, asked
        tiers = d.rules.tiers()
        book.tier_chosen_at = asked if command.tier in tiers else None
        d.adopt(tiers.get(command.tier or "") or next(iter(tiers.values())))
        book.expires_at = asked + d.rules.retention if d.rules.retention else None
        d.events.append(events.BookCreated(command.target_language))


def finish_import(d: Decision, command: commands.FinishImport) -> None:
    """The book comes with the pages that the importer staged, as yet unpriced and uncounted."""
    book = d.book
    if book.state != State.IMPORTING or book.target_language is None or not book.pages:
        return
    book.source_language = command.source_language
    able = [it for it in d.rules.tiers().values() if it.covers(command.source_language, book.target_language)]
    if able and book.tier and not book.tier_chosen_at and book.tier != able[0].name:
        d.adopt(able[0])
    for page in list(book.pages.values()):
        state = PageState.TRANSLATED if page.has_translation else PageState.PENDING
        book.pages[page.number] = priced = page._replace(price_micros=d.price(page.characters), state=state)
        d.count(priced, +1)
    characters = sum(page.characters for page in book.pages.values())
    languages = command.source_language, book.target_language
    d.move(State.READY, events.BookImported(*languages, len(book.pages), characters, book.quote_micros))
    d.advance()


def reject_import(d: Decision, command: commands.RejectImport) -> None:
    if d.book.state == State.IMPORTING:
        d.move(State.REJECTED, events.BookRejected(command.code))


def _open_job(d: Decision, job_id: str, *, funded: bool) -> Job | None:
    job = d.book.job
    return job if job and job.id == job_id and bool(job.funded_at) == funded else None


def grant_hold(d: Decision, command: commands.GrantHold) -> None:
    if not (job := _open_job(d, command.job_id, funded=False)):
        return
    if d.expires_soon:
        d.advance()
        return
    pages = [page for page in d.pages(PageState.PENDING) if page.wanted][: command.pages]
    assert pages and sum(page.price_micros for page in pages) == command.amount_micros, "the hold must cover the job"
    d.book.job = job._replace(pages=len(pages), funded_at=d.now)
    for page in pages:
        d.dispatch(page)
    d.move(State.PROCESSING, events.BookStarted())
    d.events.append(events.JobFunded(job.id, len(pages), command.amount_micros))


def defer_hold(d: Decision, command: commands.DeferHold) -> None:
    if _open_job(d, command.job_id, funded=False):
        d.move(State.PAUSED_NEEDS_CREDIT, events.BookPaused(command.job_id, "credit"))


def report_capacity(d: Decision, command: commands.ReportCapacity) -> None:
    if _open_job(d, command.job_id, funded=True):
        if command.available:
            d.move(State.PROCESSING, events.BookStarted())
        else:
            d.move(State.PAUSED_NEEDS_CAPACITY, events.BookPaused(command.job_id, "capacity"))


def report_notes(d: Decision, command: commands.ReportNotes) -> None:
    if _open_job(d, command.job_id, funded=True):
        d.events.append(events.NotesReady(command.job_id))


def report_page(d: Decision, report: commands.PageReport) -> None:
    book = d.book
    page = book.pages.get(report.page)
    if not (book.job and page and page.dispatched and page.turn == report.turn):
        return
    d.move(State.PROCESSING, events.BookStarted())
    job_id, attempt = book.job.id, page.attempts + 1
    if report.error is None:
        if page.paragraph:
            d.settle(page, PageState.TRANSLATED, alternative_turn=page.turn, error=None)
        else:
            # A page's first translation leaves in place the corrections that it kept from an earlier edition.
            by_hand = page.by_hand and not page.has_translation
            d.settle(page, PageState.TRANSLATED, text_turn=page.turn, correction_id=None, by_hand=by_hand, error=None)
        book.job = book.job._replace(translated=book.job.translated + 1)
        book.charged_micros += page.price_micros
        d.events.append(
            events.PageTranslated(job_id, page.number, page.price_micros, page.characters, report.gpu_milliseconds)
        )
    else:
        d.events.append(events.AttemptFailed(job_id, page.number, attempt, report.error, report.gpu_milliseconds))
        if attempt < d.rules.attempts:
            wait = timedelta(seconds=backoff(attempt, d.rules.retry_seconds, most=3600))
            d.dispatch(page, not_before=d.now + wait, attempts=attempt, error=report.error)
        else:
            if page.paragraph:  # the page's translation is whole, so the book needs no retry
                d.settle(page, PageState.TRANSLATED, attempts=0, error=None)
            else:
                d.settle(page, PageState.FAILED, attempts=attempt, error=report.error)
            book.job = book.job._replace(failed=book.job.failed + 1)
            d.events.append(events.PageFailed(job_id, page.number, report.error))
    d.advance()


def finish_cancel(d: Decision) -> None:
    if d.book.state == State.CANCELLING:
        d.move(State.CANCELLED, events.BookCancelled())


def check_retention(d: Decision) -> None:
    book = d.book
    if book.expires_at is None or book.state == State.DELETED:
        return
    if not book.warned and d.now >= book.expires_at - d.rules.retention_warning:
        book.warned = True
        d.events.append(events.BookExpiring(book.expires_at))
    elif d.now >= book.expires_at:
        user_commands.delete(d, "retention")
