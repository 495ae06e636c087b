"""The pipeline's real rules, in a shell that keeps in memory what the service keeps in PostgreSQL."""

from collections import Counter
from dataclasses import replace
from datetime import timedelta

from octavo_messaging.envelope import Refusal
from octavo_messaging.messages import book_commands as c
from octavo_pipeline.domain import decide
from octavo_pipeline.domain.book import Book, Page, Rules
from octavo_pipeline.domain.change import Change
from octavo_pipeline.domain.transitions import State
from octavo_pipeline.handler import REPORTS
from tests.simulation.dispatch import Dispatcher
from tests.simulation.engines import CATALOGUE
from tests.simulation.world import Inbox


class Pipeline:
    def __init__(self, world, witness):
        self._world, self._evidence_from = world, witness
        retention = timedelta(seconds=world.random.uniform(20, 80)) if world.random.random() < 0.15 else None
        self.rules = Rules(
            offers=CATALOGUE.offers,
            retry_seconds=1,
            retention=retention,
            retention_warning=timedelta(seconds=15),
            retention_margin=timedelta(seconds=5),
        )
        self.inbox = Inbox(world, self._handle, forgettable=REPORTS)
        self.books, self.files, self.texts, self.redos = {}, {}, {}, Counter()
        self.dispatcher = Dispatcher(world, self)
        self.dead_letters = []

    def tell(self, book, command):
        self._world.send(self.inbox, command, book.id, book.workspace_id)

    def _handle(self, batch):
        for key in dict.fromkeys(message.key for message in batch):
            self._handle_book(key, [message for message in batch if message.key == key])

    def _handle_book(self, key, batch):
        world = self._world
        stored = self.books.get(key) or Book(key, batch[0].workspace_id, world.now)
        needed = decide.pages_needed(stored, [message.body for message in batch])
        if not isinstance(needed, set):
            needed = {number for number, page in stored.pages.items() if needed in (None, page.state)}
        loaded = replace(stored, pages={number: page for number, page in stored.pages.items() if number in needed})
        change = Change(loaded, loaded)
        for message in batch:
            if isinstance(message.body, c.FinishImport) and change.after.state == State.IMPORTING:
                change.after.pages = {n: Page(n, size, size) for n, size in enumerate(self.files[key], 1)}
            try:
                decision = decide.decide(change.after, message, world.now, self.rules)
            except AssertionError as error:  # as in the service, the others go on
                self.dead_letters.append(error)
                continue
            if not isinstance(decision, Refusal):
                self._evidence_from.saw(message, change.after, decision)
                change.after = decision.book
                for event in decision.events:
                    world.publish(event, key, stored.workspace_id)
                if decision.events and isinstance(message.body, c.ImportBook):
                    self._begin_import(decision.book)
                if decision.events and isinstance(message.body, c.RedoPage | c.RedoPages):
                    self.redos.update((key, number) for number in decision.events[0].pages)
        self._store(stored, change)

    def _store(self, stored, change):
        key = stored.id
        pages = {} if change.deleted else stored.pages | {page.number: page for _, page in change.pages}
        self.books[key] = book = replace(change.after, pages=pages)
        for page in change.accepted():
            dispatch = self.dispatcher.dispatches.get((key, page.number, page.text_turn))
            assert dispatch and dispatch.staged is not None, "P2: a page was accepted with no text"
            self.texts[key, page.number] = f"turn {page.text_turn}"
        for page in change.corrected():
            self.texts[key, page.number] = page.correction_id
        for page in change.dispatches_ended():
            self.dispatcher.end(key, page)
        for page in change.dispatches_begun():
            self.dispatcher.begin(book, page)
        if change.deleted:
            self.texts = {name: text for name, text in self.texts.items() if name[0] != key}
        if book.state == State.CANCELLING != stored.state:
            self._world.after(1, self.tell, book, c.FinishCancel())
        self._evidence_from.stored(book, self.texts, self.dispatcher.dispatches)

    def _begin_import(self, book):
        self._world.after(
            0.5, self.tell, book, c.FinishImport("en") if self.files[book.id] else c.RejectImport("damaged")
        )
        if book.expires_at:
            self._world.after(5, self._check_retention, book.id)

    def _check_retention(self, key):
        if self.books[key].state != State.DELETED:
            self.tell(self.books[key], c.CheckRetention())
            self._world.after(10, self._check_retention, key)
