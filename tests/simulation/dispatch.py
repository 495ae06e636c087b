"""The dispatcher's real rules, with two replicas that crash and a catalogue that changes. The queue is kept in memory."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from octavo_messaging.messages import book_commands as c
from octavo_pipeline.dispatch import results
from octavo_pipeline.dispatch.queue import NOTES
from octavo_pipeline.dispatch.tasks import Claim, Task, Work
from octavo_pipeline.domain import health, routing, steps
from octavo_pipeline.domain.routing import Route
from octavo_pipeline.engines.client import RemoteJob
from octavo_translation.page import PageInput
from tests.simulation import engines
from tests.simulation.monitor import Monitor
from tests.simulation.reading import BookReading
from tests.simulation.step_promises import SOURCE, StepWitness
from tests.simulation.world import FAULTS_END, Process

LEASE_SECONDS, TICK_SECONDS = 3, 2
UP = health.Status()


@dataclass(eq=False)
class Dispatch:
    book_id: str
    page: int
    turn: int
    step: str
    route_key: str
    due_at: float
    engine: str | None = None
    """Set while it is open."""
    job: RemoteJob = field(default_factory=RemoteJob)
    losses: int = 0
    task: Task | None = None
    replica: int | None = None
    staged: list[str] | None = None

    @property
    def route(self):
        return Route.of(self.step, self.route_key)


class Dispatcher:
    """`pipeline` has the books, their files and their notes for a redo."""

    def __init__(self, world, pipeline):
        self._world, self._pipeline, self._catalogue = world, pipeline, engines.CATALOGUE
        self.quirks, self.dispatches, self._drafts, self._readings = {}, {}, {}, {}
        self.engines = {name: engines.Engine(world, name, self.quirks) for name in self._catalogue.engines}
        self.witness = StepWitness(world, self.quirks)
        self._replicas = [self._monitors(), self._monitors()]
        self._rounds_due = set()
        for _ in range(4):
            if world.fault():
                world.after(world.random.uniform(0, FAULTS_END / 2), self._crash, world.random.randrange(2))
        if world.fault(0.5):
            world.after(moment := world.random.uniform(0, FAULTS_END / 2), self._deploy, engines.SMALLER_CATALOGUE)
            world.after(world.random.uniform(moment, FAULTS_END), self._deploy, engines.CATALOGUE)

    def begin(self, book, page):
        wait = max(0, (page.not_before - self._world.now).total_seconds()) if page.not_before else 0
        line = NOTES if "read" in book.steps else "translate", Route("translate", book.tier, "en", "de").key
        name = book.id, page.number, page.turn
        self.dispatches[name] = Dispatch(*name, *line, self._world.seconds + wait)
        self.wake(wait)

    def end(self, book_id, page):
        self._release(self.dispatches.pop((book_id, page.number, page.turn)))

    def wake(self, wait=0):
        """Rounds are a quarter of a second apart at least."""
        if (due := int((self._world.seconds + wait) * 4 + 1) / 4) not in self._rounds_due:
            self._rounds_due.add(due)
            self._world.after(due - self._world.seconds + 1e-6, self._round, due)

    def _monitors(self):
        return {name: Monitor(self._world, self.engines[name], self.wake) for name in self._catalogue.engines}

    def _deploy(self, catalogue):
        self._catalogue = catalogue
        self._crash(0)
        self._crash(1)

    def _crash(self, replica):
        world = self._world
        world.say(world.seconds, "replica", replica, "restarts, with", *self._catalogue.engines)
        for it in self.dispatches.values():
            if it.task and it.replica == replica:
                it.task.running.stop()
                it.losses, it.task, it.due_at = it.task.losses, None, world.seconds + LEASE_SECONDS
                if it.job.id and world.fault():  # it had cancelled the job, and had yet to store that
                    self.engines[it.engine].jobs[it.job.id] = engines.Job(engines.CANCELLED, 0, world.seconds)
        for monitor in self._replicas[replica].values():
            monitor.stop()
        self._replicas[replica] = self._monitors()
        self.wake(LEASE_SECONDS)

    def _round(self, due):
        self._rounds_due.remove(due)
        if not self.dispatches:
            return
        statuses, troubled = dict.fromkeys(self._catalogue.engines, UP), False
        for monitors in self._replicas:
            for name, monitor in monitors.items():
                if status := monitor.watch():
                    statuses[name], troubled = health.worst(statuses[name], status), True
        by_book = defaultdict(list)
        for it in self.dispatches.values():
            engine = troubled and it.task and it.engine
            if engine and routing.must_move(self._catalogue, it.task.route, engine, statuses, running=it.job.running):
                self._store(it)
            if it.step:
                by_book[it.book_id].append(it)
        for book_id, dispatches in by_book.items():
            self._read(self._pipeline.books[book_id], dispatches, statuses)
        self._lease(statuses)
        for book_id, dispatches in by_book.items():
            self._report_capacity(self._pipeline.books[book_id], dispatches, statuses, troubled)
        if by_book and troubled:
            self.wake(TICK_SECONDS - self._world.seconds % TICK_SECONDS)

    def _read(self, book, dispatches, statuses):
        if not (unread := [it for it in dispatches if it.step in (NOTES, "read")]):
            return
        if book.id not in self._readings:
            self._readings[book.id] = BookReading(self._pipeline.files[book.id])
        reading = self._readings[book.id]
        if being_read := [it for it in unread if it.step == "read"]:
            if not reading.give_up(self._catalogue, (it.route for it in being_read), statuses):
                return
            for it in being_read:
                self._release(it)
                it.step, it.route_key = NOTES, it.route.at("read").key
        readers = reading.readers(book.job.id, [it.page for it in unread])
        for it in unread:
            it.step = "translate" if not readers else "read" if it.page in readers else NOTES

    def _lease(self, statuses):
        free, room = [], Counter({name: it.window for name, it in self._catalogue.engines.items()})
        for it in self.dispatches.values():
            room[it.engine] -= 1
            if not it.task and it.step not in (None, NOTES) and it.due_at <= self._world.seconds:
                free.append(it)
        chosen = [(it, it.engine if it.engine in statuses else None) for it in free if it.engine]
        waiting = ((it, routing.in_use(self._catalogue, it.route, statuses)) for it in free if not it.engine)
        for it, engine in chosen + routing.assign(waiting, room):
            claim, book = Claim(it.book_id, it.page, it.turn, ""), self._pipeline.books[it.book_id]
            it.engine, it.replica = engine, self._world.random.randrange(2)
            it.task = Task(claim, book.workspace_id, None, it.route, engine, self._work(book, it), it.job, it.losses)
            it.task.running = Process(self._world, self._perform(it))

    def _work(self, book, it):
        page, note = book.pages[it.page], f"redo{self._pipeline.redos[book.id, it.page]}"
        source = SOURCE if page.characters else []
        task = "read" if it.step == "read" else "translate"
        given = PageInput("en", "de", source, book.id, it.page, style=book.tier, note=note, task=task)
        if it.step == "read" or len(book.steps) == 1:
            return Work(given, book.steps)
        basis = steps.basis(book.tier, book.steps, page.edited_at, len(source))
        turn, made_for, draft = self._drafts.get((book.id, it.page), (None, None, None))
        draft = draft if made_for == basis and turn != page.text_turn else None
        flags = () if self._readings[book.id].has_notes_for(it.page) else ("no_notes",)
        return Work(given, book.steps, draft=draft, basis=basis, flags=flags)

    def _perform(self, it):
        task, spoiled = it.task, False
        if page := task.request():
            task.verdict, spoiled = yield from self._replicas[it.replica][task.engine].perform(task, page)
        self._store(it, spoiled)

    def _store(self, it, spoiled=False):
        task, book = it.task, self._pipeline.books[it.book_id]
        result = results.of(task, self._catalogue)
        self._world.say(self._world.seconds, book.id, "page", it.page, it.step, "at", it.engine, task.verdict)
        self.witness.stored(book, result, spoiled)
        self._release(it)
        it.step, it.route_key, it.staged = result.step, result.route, result.segments
        if result.draft and len(book.steps) > 1:
            self._drafts[book.id, it.page] = it.turn, task.work.basis, result.draft
        if result.step == NOTES:
            self._readings[book.id].store(it.page, task.verdict)
        elif result.step is None:
            self._pipeline.tell(book, c.ReportPages([c.PageReport(it.page, it.turn, 0, result.error)]))

    def _release(self, it):
        if it.task:
            it.task.running.stop()
        if it.engine or it.task or it.step == "read":
            self.wake()
        it.engine, it.task, it.job, it.losses = None, None, RemoteJob(), 0

    def _report_capacity(self, book, dispatches, statuses, troubled):
        """As the pipeline's timers do."""
        if troubled and book.state == "processing":
            held = [routing.holdup(self._catalogue, it.route, statuses) for it in dispatches if it.step != NOTES]
            if all(held) and any(it.condition == "throttled" for it in held):
                self._pipeline.tell(book, c.ReportCapacity(book.job.id, available=False))
        elif book.state == "paused_needs_capacity" and any(it.job.running for it in dispatches):
            self._pipeline.tell(book, c.ReportCapacity(book.job.id, available=True))
