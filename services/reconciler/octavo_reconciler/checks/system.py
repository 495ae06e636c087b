"""The reconciler's checks on the services' own loops, and on itself."""

from collections.abc import Iterator

from octavo_reconciler.clock import ago
from octavo_reconciler.domain.cadence import Cadence
from octavo_reconciler.domain.findings import Observation
from octavo_reconciler.domain.wording import when, words
from octavo_reconciler.registry import Page, Subjects, check


@check(
    Cadence.FIVE_MINUTES,
    Subjects("SELECT id FROM checks WHERE failing_since IS NOT NULL"),
    remedy="For SQLSTATE 42501 or 42P01, run `octavo migrate`. For 57014, lower OCTAVO_CHECK_PAGE_SUBJECTS or raise "
    "OCTAVO_CHECK_QUERY_SECONDS. Otherwise read the reconciler's log.",
)
def check_failing(page: Page) -> Iterator[Observation]:
    """A check has long been unable to run, so nobody is watching what it watches."""
    for row in page.rows(f"""SELECT * FROM checks WHERE id = ANY(%(ids)s::text[])
                            AND failing_since < {ago("stuck_seconds")}"""):
        yield Observation(
            row.id, None, f"The check {row.id} has failed since {when(row.failing_since)}, with {row.error}."
        )


@check(
    Cadence.MINUTE,
    Subjects("SELECT DISTINCT service || '/' || loop FROM messaging.stalls"),
    remedy="That replica fails /healthz. Restart it, if nothing else does: no work is lost. If the stall returns, its log "
    "names the error, and pg_stat_activity shows any lock that it waits for.",
)
def loop_stalled(page: Page) -> Iterator[Observation]:
    """A consumer, the dispatcher or another loop of a service has stopped making progress."""
    for row in page.rows("""
        SELECT service, loop, min(since) AS since, string_agg(DISTINCT host, ', ') AS hosts FROM messaging.stalls
        WHERE service || '/' || loop = ANY(%(ids)s::text[]) AND valid_until > now() GROUP BY service, loop"""):
        summary = (
            f"The loop “{row.loop}” of {words(row.service)}, on {row.hosts}, has been stalled since {when(row.since)}."
        )
        yield Observation(f"{row.service}/{row.loop}", None, summary)
