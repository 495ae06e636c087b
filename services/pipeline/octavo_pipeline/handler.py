"""The shell around the rules: load, decide, store."""

from collections import defaultdict

from octavo_database import Transaction
from octavo_messaging import message_log, outbox
from octavo_messaging.envelope import Message, Refusal
from octavo_messaging.messages import book_commands as commands
from octavo_messaging.messages.book_events import PagesRetried
from octavo_pipeline import alternatives, edits, store, texts, typesetting, usage
from octavo_pipeline.dispatch import queue
from octavo_pipeline.domain.book import Rules
from octavo_pipeline.domain.change import Change
from octavo_pipeline.domain.decide import decide, pages_needed
from octavo_pipeline.domain.transitions import State

REPORTS = (
    commands.FinishImport,
    commands.RejectImport,
    commands.GrantHold,
    commands.DeferHold,
    commands.ReportPages,
    commands.ReportCapacity,
    commands.FinishCancel,
    commands.CheckRetention,
)
"""The services' own commands, which the rules ignore when they come again."""


def handle(rules: Rules, tx: Transaction, batch: list[Message[commands.BookCommand]]) -> dict[str, Refusal]:
    return {id: refusal for part in edits.split(batch) for id, refusal in _handle(rules, tx, part).items()}


def _handle(rules: Rules, tx: Transaction, batch: list[Message[commands.BookCommand]]) -> dict[str, Refusal]:
    by_book = defaultdict(list)
    for message in batch:
        by_book[message.key].append(message)
    books = store.lock_books(tx, {key: messages[0] for key, messages in by_book.items()})
    store.load_pages(tx, books, {key: pages_needed(books[key], (m.body for m in by_book[key])) for key in books})
    changes = {key: Change(book, book) for key, book in books.items()}
    refusals: dict[str, Refusal] = {}
    published: list[Message[object]] = []
    for message in batch:
        change, command = changes[message.key], message.body
        if message.workspace_id != change.after.workspace_id:
            refusals[message.id] = Refusal("not_found", "This workspace has no such book.")
            continue
        if isinstance(command, commands.FinishImport) and change.after.state == State.IMPORTING:
            change.after.pages = store.staged_pages(tx, message.key)
        decision = decide(change.after, message, tx.now, rules)
        if not isinstance(decision, Refusal):
            decision = edits.apply(tx, message) or decision
        if isinstance(decision, Refusal):
            refusals[message.id] = decision
            continue
        change.after = book = decision.book
        change.closed_jobs += decision.closed_jobs
        if decision.events and not isinstance(command, (*REPORTS, commands.AnnounceComment)):
            book.trace = message.trace  # all that follows from a user's request belongs to its trace
        if decision.events and isinstance(command, commands.ImportBook):
            texts.begin_import(tx, message)
        if decision.events and isinstance(command, commands.RedoPage | commands.RedoPages):
            pages = next(event.pages for event in decision.events if isinstance(event, PagesRetried))
            texts.prepare_redo(tx, message, pages)
        if decision.events and isinstance(command, commands.RedoParagraph):
            alternatives.begin(tx, message, command)
        published += [Message(event, book.id, book.workspace_id, tx.now, trace=book.trace) for event in decision.events]
    changed = [change for change in changes.values() if change.after is not change.before]
    store.save(tx, changed)
    texts.store_translations(tx, changed)
    alternatives.store(tx, changed)
    usage.record_sales(tx, next(iter(rules.tiers())), published)
    queue.follow(tx, changed)
    typesetting.request(tx, [it for it in batch if it.id not in refusals], changed)
    texts.remove_unneeded(tx, changed)
    outbox.publish(tx, published)
    message_log.note("Published", published)
    return refusals
