"""One replica's jobs at one engine. It follows the pipeline's `Monitor` and `perform`, and decides by the same rules."""

from octavo_pipeline.domain import answers, blame, steps
from octavo_pipeline.domain.health import Health
from octavo_pipeline.engines.client import RemoteJob
from octavo_translation import protocol
from tests.simulation import step_promises
from tests.simulation.engines import STALLED
from tests.simulation.world import Process, Signal

CANARY = protocol.canary("en", "de")
LOSSES = 3


class Monitor:
    def __init__(self, world, engine, on_trouble):
        self._world, self._engine, self._on_trouble = world, engine, on_trouble
        self._health = Health(failover_seconds=2, capacity_seconds=5)
        self._open, self._job_ended, self._probe, self._probe_waits = 0, Signal(world), None, False

    def stop(self):
        if self._probe:
            self._probe.stop()

    def watch(self):
        """Its status, or None if nothing is amiss."""
        health, now = self._health, self._world.seconds
        if self._open and (self._engine.trouble or health._since):
            for shortage in STALLED:
                health.note(shortage, self._engine.trouble == shortage, now)
        if not (health.fault or health._since):
            return None
        self._send_canaries()
        return health.status(now)

    def perform(self, task, page):
        """Gives the verdict, and whether it rests on an answer that the engine spoiled."""
        if not page.segments:
            return steps.of_blank(page), False
        while True:
            while self._health.fault and not task.job.running:
                yield self._job_ended
            run, job = yield from self._run(page, task.job)
            ruling = blame.of_page(self._health, run, last_loss=task.losses + 1 >= LOSSES)
            self._after_job()
            if ruling.if_sound and not (yield from self._was_sound(run)):
                continue
            if ruling.verdict is not None:
                step_promises.fairly_judged(run, job)
                return ruling.verdict, job.spoiled_until is not None
            task.losses += ruling.lost
            if isinstance(run.ending, answers.NoCapacity):
                yield 2

    def _run(self, page, remote):
        world, engine, began, resumed = self._world, self._engine, self._world.seconds, remote.id is not None
        self._open += 1
        try:
            if not resumed:
                yield from self._wait_out(STALLED)
                remote.id = engine.submit(page)
            job, remote.running = engine.jobs[remote.id], True
            yield max(job.ends_at - world.seconds, 0.01)
            yield from self._wait_out(("unreachable",))
        finally:
            self._open -= 1
        remote.id, remote.running = None, False
        return blame.Run(page, answers.of_status(job.answer, seen_running=False), began, world.seconds, resumed), job

    def _wait_out(self, troubles):
        while self._engine.trouble in troubles:
            self._on_trouble()
            yield self._engine.changed

    def _after_job(self):
        if self._health.fault or self._health._since:
            self._on_trouble()
        elif self._probe_waits:  # an earlier job has come back well, so the next canary would show something new
            self._probe_waits = False
            self._probe.stop()
        self._job_ended.send()

    def _was_sound(self, run):
        while (sound := blame.was_sound(self._health, run)) is None:
            self._send_canaries()
            yield self._job_ended
        return sound

    def _send_canaries(self):
        if not (self._probe and self._probe.alive):
            self._probe = Process(self._world, self._canaries())

    def _canaries(self):
        while True:
            run, job = yield from self._run(CANARY, RemoteJob())
            passed = blame.of_canary(self._health, run)
            self._after_job()
            if passed:
                return
            # More canaries in the same spell would show nothing new, and would keep the world from coming to rest.
            self._probe_waits = job.spoiled_until and self._engine.trouble
            yield self._engine.changed if self._probe_waits else 1
            self._probe_waits = False
