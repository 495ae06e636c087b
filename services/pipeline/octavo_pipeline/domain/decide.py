"""A book and a command go in; the changed book and its events come out."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from typing import assert_never

from octavo_messaging.envelope import Message, Refusal
from octavo_messaging.messages import book_commands as commands
from octavo_pipeline.domain import reports, user_commands
from octavo_pipeline.domain.book import Book, PageState, Rules
from octavo_pipeline.domain.decision import Decision
from octavo_pipeline.domain.transitions import State


def decide(book: Book, message: Message[commands.BookCommand], now: datetime, rules: Rules) -> Decision | Refusal:
    d = Decision(replace(book, pages=dict(book.pages)), now, rules)
    try:
        _apply(d, message)
    except user_commands.Refused as refused:
        return refused.refusal
    return d


def _apply(d: Decision, message: Message[commands.BookCommand]) -> None:
    match command := message.body:
        case commands.ReportPages():
            for report in command.reports:
                reports.report_page(d, report)
        case commands.ImportBook():
            reports.create(d, command, message.time)
        case commands.FinishImport():
            reports.finish_import(d, command)
        case commands.RejectImport():
            reports.reject_import(d, command)
        case commands.GrantHold():
            reports.grant_hold(d, command)
        case commands.DeferHold():
            reports.defer_hold(d, command)
        case commands.ReportCapacity():
            reports.report_capacity(d, command)
        case commands.ReportNotes():
            reports.report_notes(d, command)
        case commands.FinishCancel():
            reports.finish_cancel(d)
        case commands.CheckRetention():
            reports.check_retention(d)
        case commands.ProcessBook():
            user_commands.process(d, command, message.time)
        case commands.PauseBook():
            user_commands.pause(d, message.time)
        case commands.CancelBook():
            user_commands.cancel(d)
        case commands.RetryBook():
            user_commands.retry(d, command, message.time)
        case commands.SelectPages():
            user_commands.select(d, command, message.time)
        case commands.ChooseTier():
            user_commands.choose_tier(d, command, message.time)
        case commands.CorrectPages() | commands.EditPages():
            user_commands.correct(d, command, message.time, message.id)
        case commands.RedoPage():
            discard = command.discard_correction
            user_commands.redo(d, [command.page], message.time, discard_corrections=discard, field="discard_correction")
        case commands.RedoPages():
            discard = command.discard_corrections
            user_commands.redo(d, command.pages, message.time, discard_corrections=discard, field="discard_corrections")
        case commands.RedoParagraph():
            user_commands.redo_paragraph(d, command, message.time, message.id)
        case commands.AnnounceComment():
            user_commands.announce_comment(d, command)
        case commands.DeleteBook():
            user_commands.delete(d, "user")
        case commands.TypesetBook() | commands.ReplaceSegments():
            pass  # it changes only stored text, and a book in any state may have some
        case _:
            assert_never(command)


def pages_needed(book: Book, batch: Iterable[commands.BookCommand]) -> set[int] | PageState | None:
    """The pages that these commands can touch: by number, by state, or None for all.

    So a page costs the same in a book of any length.
    """
    numbers: set[int] = set()
    all_translated = book.state == State.COMPLETE and not book.excluded
    for command in batch:
        if isinstance(command, commands.ReportPages):
            numbers.update(report.page for report in command.reports)
        elif isinstance(command, commands.CorrectPages | commands.EditPages) and all_translated:
            numbers.update(command.pages)
        elif isinstance(command, commands.AnnounceComment):
            continue
        elif not isinstance(
            command,
            commands.ReportCapacity
            | commands.ReportNotes
            | commands.DeferHold
            | commands.TypesetBook
            | commands.ReplaceSegments,
        ):
            return None
    may_end_the_job = book.job and book.job.funded_at and len(numbers) >= book.job.remaining
    return PageState.PENDING if may_end_the_job else numbers
