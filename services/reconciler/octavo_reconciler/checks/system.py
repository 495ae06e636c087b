"""The reconciler's check on itself."""

from collections.abc import Iterator

from octavo_reconciler.clock import ago
from octavo_reconciler.domain.cadence import Cadence
from octavo_reconciler.domain.findings import Sighting
from octavo_reconciler.domain.wording import when
from octavo_reconciler.registry import Page, Subjects, check


@check(
    Cadence.FIVE_MINUTES,
    Subjects("SELECT id FROM checks WHERE failing_since IS NOT NULL"),
    remedy="For SQLSTATE 42501 or 42P01, run `octavo migrate`. For 57014, lower OCTAVO_CHECK_PAGE_SUBJECTS or raise "
    "OCTAVO_CHECK_QUERY_SECONDS. Otherwise read the reconciler's log.",
)
def check_failing(page: Page) -> Iterator[Sighting]:
    """A check has long been unable to run, so nobody is watching what it watches."""
    for row in page.rows(f"""SELECT * FROM checks WHERE id = ANY(%(ids)s::text[])
                            AND failing_since < {ago("stuck_seconds")}"""):
        yield Sighting(
            row.id, None, f"The check {row.id} has failed since {when(row.failing_since)}, with {row.error}."
        )
