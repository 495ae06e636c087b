"""The pipeline's real rules, in a shell that keeps in memory what the service keeps in PostgreSQL; and a moody RunPod."""

from dataclasses import replace
from datetime import timedelta

from octavo_messaging.envelope import Refusal
from octavo_messaging.messages import book_commands as c
from octavo_pipeline.domain import answers, decide
from octavo_pipeline.domain.book import Book, Page, Rules
from octavo_pipeline.domain.change import Change
from octavo_pipeline.domain.transitions import State
from octavo_pipeline.handler import REPORTS
from tests.simulation.world import Inbox

MOODS = [answers.Answer(status, {}) for status in (0, 401, 404, 429, 503)] + [
    answers.Answer(200, {"status": status})
    for status in ("IN_QUEUE", "IN_PROGRESS", "FAILED", "FAILED", "CANCELLED", "TIMED_OUT")
]
DONE, BROKEN = answers.Answer(200, {"status": "COMPLETED"}), answers.Answer(200, {"status": "FAILED"})


class Pipeline:
    def __init__(self, world, witness):
        self._world, self._witness = world, witness
        retention = timedelta(seconds=world.random.uniform(20, 80)) if world.random.random() < 0.15 else None
        self.rules = Rules(
            retry_seconds=1,
            retention=retention,
            retention_warning=timedelta(seconds=15),
            retention_margin=timedelta(seconds=5),
        )
        self.inbox = Inbox(world, self._handle, forgettable=REPORTS)
        self.books, self.files, self.texts, self.poisoned = {}, {}, {}, set()
        self.dispatches = {}
        """By book, page and turn: the staged text, once there is one."""

    def _tell(self, book, command):
        self._world.send(self.inbox, command, book.id, book.workspace_id)

    def _handle(self, batch):
        for key in dict.fromkeys(message.key for message in batch):
            self._handle_book(key, [message for message in batch if message.key == key])

    def _handle_book(self, key, batch):
        world = self._world
        stored = self.books.get(key) or Book(key, batch[0].workspace_id, world.now)
        needed = decide.pages_needed(stored, [message.body for message in batch])
        loaded = replace(stored, pages={n: page for n, page in stored.pages.items() if needed is None or n in needed})
        change = Change(loaded, loaded)
        for message in batch:
            if isinstance(message.body, c.FinishImport) and change.after.state == State.IMPORTING:
                change.after.pages = {n: Page(n, size, size) for n, size in enumerate(self.files[key], 1)}
            decision = decide.decide(change.after, message, world.now, self.rules)
            if not isinstance(decision, Refusal):
                self._witness.saw(message, change.after, decision)
                change.after = decision.book
                for event in decision.events:
                    world.publish(event, key, stored.workspace_id)
                if decision.events and isinstance(message.body, c.ImportBook):
                    self._begin_import(decision.book)
        self._store(stored, change)

    def _store(self, stored, change):
        key = stored.id
        pages = {} if change.deleted else stored.pages | {page.number: page for _, page in change.pages}
        self.books[key] = book = replace(change.after, pages=pages)
        for page in change.accepted():
            self.texts[key, page.number] = self.dispatches[key, page.number, page.text_turn]
        for page in change.corrected():
            self.texts[key, page.number] = page.correction_id
        for page in change.dispatches_ended():
            del self.dispatches[key, page.number, page.turn]
        for page in change.dispatches_begun():
            self.dispatches[key, page.number, page.turn] = None
            wait = (page.not_before - self._world.now).total_seconds() if page.not_before else 0
            self._world.after(max(0, wait) + self._world.random.random() * 3, self._poll, book, page)
        if change.deleted:
            self.texts = {name: text for name, text in self.texts.items() if name[0] != key}
        if book.state == State.CANCELLING != stored.state:
            self._world.after(1, self._tell, book, c.FinishCancel())
        self._witness.stored(book, self.texts)

    def _begin_import(self, book):
        self._world.after(
            0.5, self._tell, book, c.FinishImport("en") if self.files[book.id] else c.RejectImport("damaged")
        )
        if book.expires_at:
            self._world.after(5, self._check_retention, book.id)

    def _check_retention(self, key):
        if self.books[key].state != State.DELETED:
            self._tell(self.books[key], c.CheckRetention())
            self._world.after(10, self._check_retention, key)

    def _poll(self, book, page):
        world, name = self._world, (book.id, page.number, page.turn)
        if name not in self.dispatches:
            return
        answer = world.random.choice(MOODS) if world.fault(2) else BROKEN if name[:2] in self.poisoned else DONE
        match meaning := answers.of_status(answer, seen_running=world.random.random() < 0.5):
            case answers.Completed():
                self.dispatches[name] = f"turn {page.turn}"
                self._tell(book, c.ReportPages([c.PageReport(page.number, page.turn, 0)]))
            case answers.Failed(code):
                self._tell(book, c.ReportPages([c.PageReport(page.number, page.turn, 0, code)]))
            case _:
                if isinstance(meaning, answers.Waiting):
                    self._tell(book, c.ReportCapacity(book.job.id, available=meaning.running))
                world.after(world.random.random() * 5, self._poll, book, page)
