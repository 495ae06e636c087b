"""What a user can ask of a book. `asked` is when they asked, which may be long before it arrives."""

from datetime import datetime

from octavo_messaging.envelope import Refusal
from octavo_messaging.messages import book_commands as commands
from octavo_messaging.messages import book_events as events
from octavo_pipeline.domain.book import Page, PageState, ParagraphRedo
from octavo_pipeline.domain.decision import Decision
from octavo_pipeline.domain.transitions import State


class Refused(Exception):
    def __init__(self, code: str, detail: str) -> None:
        self.refusal = Refusal(code, detail)


_CLOSED = {
    State.IMPORTING: "This book is still being read. Wait until it is ready, then try again.",
    State.REJECTED: "This book was rejected; its `error` says why. Upload a corrected file.",
    State.CANCELLING: "This book is being cancelled, which is final. Upload it again to start afresh.",
    State.CANCELLED: "This book was cancelled, which is final. Upload it again to start afresh.",
    State.DELETED: "This book was deleted. Upload it again to start afresh.",
}


def _require_open(d: Decision) -> None:
    if d.book.state in _CLOSED:
        raise Refused(f"book_{d.book.state}", _CLOSED[d.book.state])


def _require_later(asked: datetime, than: datetime | None, other: str) -> None:
    if than and asked < than:
        raise Refused("superseded", f"A later {other} overtook this request. Send it again if you still mean it.")


def _require_start(d: Decision, asked: datetime) -> None:
    _require_open(d)
    _require_later(asked, d.book.paused_at, "pause")
    if d.expires_soon and not d.book.job:
        raise Refused("book_expiring", "This book is about to expire. Download it, delete it and upload it again.")
    d.book.started_at = max(asked, d.book.started_at or asked)


def _page(d: Decision, number: int) -> Page:
    if number not in d.book.pages:
        total = sum(getattr(d.book, state) for state in PageState)
        raise Refused("no_such_page", f"There is no page {number}: this book has pages 1 to {total}.")
    return d.book.pages[number]


def _attempts_spent(d: Decision) -> Refused:
    return Refused(
        "attempts_spent",
        f"{d.book.failed} page(s) have spent all {d.rules.attempts} attempts. "
        'Retry with {"reset_attempts": true}, correct them by hand, or leave them out of the selection.',
    )


def process(d: Decision, command: commands.ProcessBook, asked: datetime) -> None:
    book = d.book
    _require_start(d, asked)
    # One sent while the last batch still ran is a repeat of the request for that batch.
    if book.job or (book.batch_ended_at and asked < book.batch_ended_at):
        return
    if book.failed and not book.pending:
        raise _attempts_spent(d)
    book.batch_size, book.auto_advance = command.batch_size, command.auto_advance
    d.want(d.pages(PageState.PENDING)[: command.batch_size])
    d.advance()


def pause(d: Decision, asked: datetime) -> None:
    _require_open(d)
    _require_later(asked, d.book.started_at, "start")
    d.book.paused_at = max(asked, d.book.paused_at or asked)
    d.book.batch_ended_at = None
    if d.book.job:
        d.close_job("paused")
        d.rest("paused")


def cancel(d: Decision) -> None:
    book = d.book
    if book.state in (State.CANCELLING, State.CANCELLED):
        return
    if book.state == State.COMPLETE:
        raise Refused("book_complete", "This book is complete, so there is nothing to cancel. You can delete it.")
    if book.state != State.IMPORTING:
        _require_open(d)
    ever_dispatched = any(page.turn for page in book.pages.values())
    d.move(State.CANCELLING, events.CancelRequested())
    d.close_job("cancelled")
    if not ever_dispatched:
        d.move(State.CANCELLED, events.BookCancelled())


def retry(d: Decision, command: commands.RetryBook, asked: datetime) -> None:
    book = d.book
    _require_start(d, asked)
    backing_off = [page for page in d.pages(PageState.PENDING) if page.not_before and page.not_before > d.now]
    spent = d.pages(PageState.FAILED) if command.reset_attempts else []
    if not backing_off and not spent:
        if book.job or book.state == State.COMPLETE:
            return
        if book.failed:
            raise _attempts_spent(d)
        raise Refused("nothing_to_retry", "No page of this book has failed. Use `process` to start it.")
    for page in backing_off:
        d.dispatch(page)
    for page in spent:
        d.change(page, state=PageState.PENDING, attempts=0, wanted=True)
    d.events.append(events.PagesRetried(sorted(page.number for page in backing_off + spent)))
    d.advance()


def select(d: Decision, command: commands.SelectPages, asked: datetime) -> None:
    book = d.book
    _require_open(d)
    _require_later(asked, book.selected_at, "selection")
    if not (chosen := {_page(d, number).number for number in command.pages}):
        raise Refused("empty_selection", "Select at least one page.")
    book.selected_at, book.batch_ended_at = asked, None
    before = dict(book.pages)
    for number, page in before.items():
        if number in chosen and page.state == PageState.EXCLUDED:
            d.change(page, state=PageState.FAILED if page.attempts >= d.rules.attempts else PageState.PENDING)
        elif number not in chosen and page.state in (PageState.PENDING, PageState.FAILED):
            d.settle(page, PageState.TRANSLATED if page.has_translation else PageState.EXCLUDED)
    if book.pages != before:
        d.events.append(events.SelectionChanged(book.excluded, book.quote_micros))
        d.advance()


def choose_tier(d: Decision, command: commands.ChooseTier, asked: datetime) -> None:
    """Choosing the present tier changes nothing, so the book keeps its price."""
    book, tiers = d.book, d.rules.tiers()
    _require_open(d)
    _require_later(asked, book.tier_chosen_at, "choice of tier")
    if command.tier != (book.tier or next(iter(tiers))):
        able = [name for name, offer in tiers.items() if offer.covers(book.source_language, book.target_language or "")]
        if command.tier not in able:
            raise Refused("no_such_tier", f"That tier is not on offer for this book. Choose one of: {', '.join(able)}.")
        if book.job:
            raise Refused("job_open", "This book is being translated. Pause it, then change its tier.")
        d.adopt(tiers[command.tier])
        for page in list(book.pages.values()):
            if page.state != PageState.TRANSLATED:
                d.change(page, price_micros=d.price(page.characters))
        d.events.append(events.TierChanged(command.tier, book.quote_micros))
    book.tier_chosen_at = asked


def correct(d: Decision, command: commands.CorrectPages | commands.EditPages, asked: datetime, command_id: str) -> None:
    _require_open(d)
    pages = [_page(d, number) for number in sorted(set(command.pages))]
    if isinstance(command, commands.CorrectPages):  # an edit is merged with later changes, so their order is no matter
        for page in pages:
            _require_later(asked, page.edited_at, f"change to page {page.number}")
    for page in pages:
        latest = max(asked, page.edited_at or asked)
        if page.paragraph:  # that redo replaces nothing, so it can go on
            d.change(page, correction_id=command_id, by_hand=True, edited_at=latest)
        else:
            d.settle(page, PageState.TRANSLATED, correction_id=command_id, by_hand=True, edited_at=latest, error=None)
        d.events.append(events.PageCorrected(page.number))
    if any(page.state != PageState.TRANSLATED for page in pages):
        d.advance()


def redo(d: Decision, numbers: list[int], asked: datetime, *, discard_corrections: bool, field: str) -> None:
    """`field` is the name of `discard_corrections` in the user's request."""
    _require_start(d, asked)
    pages = [_page(d, number) for number in sorted(set(numbers))]
    for page in pages:
        _require_later(asked, page.edited_at, f"change to page {page.number}")
        if page.paragraph and page.wanted:
            raise _under_way(page)
    pages = [page for page in pages if not (page.state == PageState.PENDING and page.wanted)]
    for page in pages:
        _redo_page(d, page, asked, discard_corrections, field)
    if pages:
        d.events.append(events.PagesRetried([page.number for page in pages]))
        d.advance()


def _redo_page(d: Decision, page: Page, asked: datetime, discard_correction: bool, field: str) -> None:
    if not page.has_translation:
        raise Refused("not_translated", f"Page {page.number} has no translation to redo yet. Use `process` or `retry`.")
    if page.by_hand and not discard_correction:
        raise Refused(
            "corrected_by_hand",
            f'Page {page.number} was corrected by hand. To replace that work, send {{"{field}": true}}, '
            f"or give the command --{field.replace('_', '-')}.",
        )
    whole = {"characters": page.all_characters, "price_micros": d.price(page.all_characters)}
    d.change(page, state=PageState.PENDING, attempts=0, wanted=True, edited_at=asked, paragraph=None, **whole)


def _under_way(page: Page) -> Refused:
    what = f"Paragraph {page.paragraph.segment + 1} of page" if page.paragraph else "Page"
    return Refused(
        "page_under_way", f"{what} {page.number} is already to be translated again. Let that finish, then ask again."
    )


def redo_paragraph(d: Decision, command: commands.RedoParagraph, asked: datetime, command_id: str) -> None:
    """To billing and the dispatcher it is a redo of the page, with the paragraph's price."""
    _require_start(d, asked)
    page = _page(d, command.page)
    if not page.has_translation:
        raise Refused("not_translated", f"Page {page.number} has no translation to redo yet. Use `process` or `retry`.")
    earlier = page.paragraph
    if earlier and page.wanted and earlier.segment == command.segment:
        return
    # A draft is known by `edited_at`, so each redo needs a later one, or it could go on from another paragraph's draft.
    _require_later(asked, page.edited_at, f"change to page {page.number}")
    if page.wanted or (page.state != PageState.TRANSLATED and not earlier):
        raise _under_way(page)
    own = (earlier.page_characters, earlier.page_price_micros) if earlier else (page.characters, page.price_micros)
    d.change(
        page,
        state=PageState.PENDING,
        attempts=0,
        wanted=True,
        edited_at=asked,
        paragraph=ParagraphRedo(command_id, command.segment, *own),
        characters=command.characters,
        price_micros=d.price(command.characters),
    )
    d.events.append(events.PagesRetried([page.number]))
    d.advance()


def announce_comment(d: Decision, command: commands.AnnounceComment) -> None:
    if d.book.state != State.DELETED:
        d.events.append(events.CommentAdded(command.comment_id, command.page, command.segment))


def delete(d: Decision, reason: str) -> None:
    d.close_job("deleted")
    d.move(State.DELETED, events.BookDeleted(reason))
    d.book.pages = {}
