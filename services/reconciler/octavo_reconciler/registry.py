"""What a check is. A new one is a function under `@check` in the package `checks`."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from octavo_database import Database, Row, Transaction
from octavo_reconciler.domain.cadence import Cadence
from octavo_reconciler.domain.findings import Kind, Observation
from octavo_reconciler.settings import ReconcilerSettings


@dataclass(frozen=True)
class Subjects:
    """What a check looks at, as queries for one column of IDs."""

    every: str
    changed: str | None = None
    """Those changed after `%(since)s`, newest first, so that a fresh fault need not wait for the sweep."""

    @classmethod
    def named(cls, *names: str) -> "Subjects":
        return cls(f"SELECT unnest('{{{','.join(names)}}}'::text[])")

    def after(self, tx: Transaction, cursor: str | None, limit: int) -> list[str]:
        beyond = "WHERE id > %(cursor)s" if cursor else ""
        query = f"SELECT id FROM ({self.every}) s (id) {beyond} ORDER BY id LIMIT %(limit)s"
        return list(tx.values(query, cursor=cursor, limit=limit))


@dataclass
class Page:
    """Some of a check's subjects, and one snapshot of the database in which to judge them."""

    tx: Transaction
    ids: Sequence[str]
    settings: ReconcilerSettings
    figure: int | None = None
    """Set by a check that measures something."""

    def rows(self, query: str, **values: object) -> Sequence[Row]:
        """The query may use `%(ids)s` and any of the settings."""
        return self.tx.all(query, ids=list(self.ids), **dict(self.settings), **values)


Examine = Callable[[Page], Iterable[Observation]]


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    cadence: Cadence
    subjects: Subjects
    examine: Examine
    remedy: str
    kind: Kind
    promise: str | None
    """The one that a finding breaks. Without it, a finding needs the operator but does not fail an audit."""


CHECKS: dict[str, Check] = {}


def check(
    cadence: Cadence, subjects: Subjects, *, remedy: str, promise: str | None = None, kind: Kind = "standing"
) -> Callable[[Examine], Examine]:
    """The function's name and the first line of its docstring are the check's. It may be given a subject that no longer
    is among `subjects`, to see whether its finding has cleared."""

    def register(examine: Examine) -> Examine:
        name, description = examine.__name__, (inspect.getdoc(examine) or "").partition("\n")[0]
        CHECKS[name] = Check(name, description, cadence, subjects, examine, remedy, kind, promise)
        return examine

    return register


@contextmanager
def snapshot(database: Database, settings: ReconcilerSettings) -> Iterator[Transaction]:
    """Every service's data as of one instant, cursors included, so that work in flight cannot look like drift."""
    with database.transaction() as tx:
        limit = round(settings.check_query_seconds * 1000)
        tx.execute(f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL statement_timeout = {limit}")
        yield tx
