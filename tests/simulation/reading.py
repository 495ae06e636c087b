"""The reading of one book. It follows the pipeline's `reading.py`, and decides by the same rules."""

from dataclasses import replace

from octavo_pipeline.domain import settling, stretches
from octavo_translation.notes import Notes, Reading

READ_SECONDS = 8


class BookReading:
    def __init__(self, sizes):
        self._stretches = stretches.divide((n, n // 3, size) for n, size in enumerate(sizes, 1))
        self._readings, self._merged, self._notes, self._job_id = {}, set(), Notes(), None

    def _index(self, page):
        return next(index for index, it in enumerate(self._stretches) if it.first_page <= page <= it.last_page)

    def has_notes_for(self, page):
        return self._index(page) in self._merged

    def store(self, page, verdict):
        stretch = self._stretches[index := self._index(page)]
        assert not stretch.read, "P2: a stretch was read twice"
        read = isinstance(verdict, Reading)
        self._stretches[index] = replace(stretch, read=read, failures=stretch.failures + (not read))
        if read:
            self._readings[index] = verdict

    def give_up(self, catalogue, routes, statuses):
        overdue = all(stretches.overdue(catalogue, route, statuses, READ_SECONDS) for route in routes)
        if overdue:
            self._stretches = [replace(it, failures=stretches.TRIES) for it in self._stretches]
        return overdue

    def readers(self, job_id, waiting):
        """With none, the notes are merged."""
        if job_id != self._job_id:
            self._job_id, self._stretches = job_id, [replace(it, failures=0) for it in self._stretches]
        readers = stretches.readers(self._stretches, waiting)
        if not readers and self._readings.keys() != self._merged:
            settled, self._merged = self._notes.spellings(), set(self._readings)
            self._notes = settling.merge(self._notes, [self._readings[it] for it in sorted(self._merged)])
            assert settled.items() <= self._notes.spellings().items(), "P2: a name changed its spelling in mid-book"
        return readers
