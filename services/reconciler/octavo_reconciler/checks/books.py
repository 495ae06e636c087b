"""Books, their pages and the GPU endpoint."""

from collections.abc import Iterator

from octavo_reconciler.checks.subjects import (
    BOOKS,
    DELETED_IS_GONE,
    NO_WEDGE,
    ONE_WRITER,
    PAY_ONCE,
    billing_has_caught_up,
)
from octavo_reconciler.clock import ago
from octavo_reconciler.domain.cadence import Cadence
from octavo_reconciler.domain.findings import Observation
from octavo_reconciler.domain.wording import count, words
from octavo_reconciler.registry import Page, Subjects, check

_UNDER_WAY = Subjects("""
    SELECT id FROM pipeline.books_view WHERE state NOT IN ('ready', 'complete', 'failed', 'rejected', 'cancelled', 'deleted')
    UNION SELECT book_id FROM pipeline.jobs_view WHERE closed_at IS NULL""")


@check(
    Cadence.MINUTE,
    Subjects("""SELECT name FROM pipeline.engines_view
                UNION SELECT subject FROM findings WHERE check_name = 'endpoint_unusable' AND closed_at IS NULL"""),
    remedy="Check the engine's URL, the network and its provider's status. Work goes back to it by itself once it answers.",
)
def endpoint_unusable(page: Page) -> Iterator[Observation]:
    """An engine refuses our key, is gone, has no workers, fails the canary, or has long been out of reach."""
    for row in page.rows(f"""
        SELECT * FROM pipeline.engines_view WHERE name = ANY(%(ids)s::text[])
            AND (state = 'misconfigured' OR state = 'down' AND since < {ago("behind_seconds")})"""):
        fault = "cannot be reached" if row.state == "down" else "is not doing any work"
        yield Observation(
            row.name, None, f"The engine {row.name} {fault}. Books with no other engine wait for it.", row.remedy
        )


@check(
    Cadence.MINUTE,
    Subjects.named("catalogue"),
    promise=NO_WEDGE,
    remedy="Put the tier and its engines back in OCTAVO_CATALOGUE. Or have the books paused and moved to another tier.",
)
def tier_without_engine(page: Page) -> Iterator[Observation]:
    """Books wait for a tier, or for an engine for one of its steps and languages, that has left the catalogue."""
    if rows := page.rows("SELECT DISTINCT remedy FROM pipeline.holdups_view WHERE engine IS NULL ORDER BY 1 LIMIT 5"):
        remedy = " ".join(row.remedy for row in rows)
        yield Observation("catalogue", None, "Books wait for an engine that the catalogue does not have.", remedy)


@check(
    Cadence.MINUTE,
    _UNDER_WAY,
    promise=NO_WEDGE,
    remedy="Look for the book's ID in the pipeline's log and among the dead letters. If it has a job, pausing the book and "
    "processing it again replaces that job at no cost; if it has none, processing it opens one.",
)
def book_stuck(page: Page) -> Iterator[Observation]:
    """A book is held up by nothing that will ever end."""
    for row in page.rows(f"""
        SELECT b.id, b.workspace_id, b.state, CASE
            WHEN working AND b.job_id IS NULL THEN 'it has no job'
            WHEN NOT working AND b.job_id IS NOT NULL THEN 'it still has a job'
            WHEN b.job_funded_at IS NOT NULL AND NOT EXISTS (
                SELECT FROM pipeline.dispatches_view d WHERE d.book_id = b.id AND NOT withdrawn OFFSET 0)
                THEN 'none of its pages is queued'
            WHEN working AND coalesce(h.state, 'closed') = 'closed' AND {billing_has_caught_up("b.id")}
                THEN 'billing has no hold for its job'
            WHEN h.state = 'waiting' AND h.first_price_micros <= greatest(w.balance_micros - w.held_micros, 0)
                THEN 'its wallet can afford the next page'
            WHEN h.state = 'waiting' AND b.job_funded_at IS NOT NULL THEN 'its job runs without a hold'
            WHEN quiet AND h.state = 'held' AND b.job_funded_at IS NULL THEN 'it has not taken up its hold'
            WHEN quiet AND b.state IN ('importing', 'cancelling') THEN 'nothing has happened to it for a long time'
            END AS why
        FROM pipeline.books_view b
        LEFT JOIN LATERAL (SELECT * FROM billing.holds_view WHERE job_id = b.job_id OFFSET 0) h ON true
        LEFT JOIN LATERAL (SELECT * FROM billing.wallets_view WHERE workspace_id = b.workspace_id OFFSET 0) w ON true,
        LATERAL (SELECT b.state IN ('processing', 'paused_needs_credit', 'paused_needs_capacity') AS working,
                        greatest(b.created_at, (SELECT changed_at FROM pipeline.streams_view WHERE key = b.id),
                                 (SELECT created_at FROM billing.entries_view
                                  WHERE caused_by = b.job_id AND kind = 'hold' AND account = 'held'))
                            < {ago("stuck_seconds")} AS quiet) facts
        WHERE b.id = ANY(%(ids)s::uuid[])"""):
        if row.why:
            yield Observation(row.id, row.workspace_id, f"The book is {words(row.state)}, but {row.why}.")


@check(
    Cadence.MINUTE,
    _UNDER_WAY,
    promise=NO_WEDGE,
    remedy="Look for the book's ID in the pipeline's log, and restart the pipeline. Pausing the book and processing it again "
    "costs nothing, and repeats no finished step.",
)
def step_stuck(page: Page) -> Iterator[Observation]:
    """A book's pages have long waited for a reading that is not under way, or for a step while every engine is idle."""
    for row in page.rows(f"""
        SELECT b.id, b.workspace_id, d.* FROM pipeline.books_view b, LATERAL (
            SELECT count(*) AS pages, min(step) FILTER (WHERE step <> 'notes') AS step, max(due_at) AS moved_at
            FROM pipeline.dispatches_view WHERE book_id = b.id AND NOT withdrawn AND state <> 'reported') d
        WHERE b.id = ANY(%(ids)s::uuid[]) AND CASE
            WHEN d.pages = 0 OR d.moved_at >= {ago("stuck_seconds")} THEN false
            WHEN d.step IS NULL  -- unless it has stopped for its customer's approval
                THEN b.job_id IS DISTINCT FROM (SELECT notes_offered_in FROM pipeline.book_work_view WHERE id = b.id)
            ELSE (SELECT condition = 'ok' FROM pipeline.book_work_view WHERE id = b.id)
                 AND NOT EXISTS (SELECT FROM pipeline.dispatches_view WHERE state = 'open' AND due_at > now()) END"""):
        why = f"the step `{row.step}`, though no engine has work" if row.step else "notes, though nothing is being read"
        yield Observation(row.id, row.workspace_id, f"{count(row.pages, 'page')} of the book cannot get past {why}.")


@check(
    Cadence.MINUTE,
    Subjects("SELECT DISTINCT book_id FROM pipeline.dispatches_view"),
    promise=ONE_WRITER,
    remedy="Nobody pays for these pages. Remove the book's rows from `pipeline.dispatches`, and report the fault.",
)
def dispatch_without_job(page: Page) -> Iterator[Observation]:
    """Pages are queued for the GPU, though their book has no funded job."""
    for row in page.rows("""
        SELECT id, workspace_id FROM pipeline.books_view b WHERE id = ANY(%(ids)s::uuid[]) AND job_funded_at IS NULL
        AND EXISTS (SELECT FROM pipeline.dispatches_view d WHERE d.book_id = b.id AND NOT withdrawn OFFSET 0)"""):
        yield Observation(row.id, row.workspace_id, "The book has pages in the queue, and no funded job.")


@check(
    Cadence.FIVE_MINUTES,
    BOOKS,
    promise=PAY_ONCE,
    remedy="Restore the text from a backup. Failing that, grant the pages' price as credit and have them translated again.",
)
def page_without_text(page: Page) -> Iterator[Observation]:
    """A page has lost its source, or counts as translated and has no translation."""
    for row in page.rows("""
        SELECT b.id, b.workspace_id, lost.* FROM pipeline.books_view b, LATERAL (
            SELECT count(*) AS pages, min(number) AS first FROM pipeline.pages_view
            WHERE book_id = b.id AND (source IS NULL OR state = 'translated' AND translation IS NULL)) lost
        WHERE b.id = ANY(%(ids)s::uuid[]) AND pages > 0"""):
        yield Observation(
            row.id, row.workspace_id, f"The text of {count(row.pages, 'page')} is lost, from page {row.first}."
        )


@check(
    Cadence.HOUR,
    BOOKS,
    promise=NO_WEDGE,
    remedy="The pages are the truth. Correct the book's row in `pipeline.books` to match them, and report the fault.",
)
def book_contradicts_pages(page: Page) -> Iterator[Observation]:
    """A book's state or totals do not follow from its pages, as when it is failed with no failed page."""
    for row in page.rows("""
        SELECT b.id, b.workspace_id, b.state, p.* FROM pipeline.books_view b, LATERAL (
            SELECT count(*) FILTER (WHERE state IN ('pending', 'processing')) AS pending,
                   count(*) FILTER (WHERE state = 'translated') AS translated,
                   count(*) FILTER (WHERE state = 'failed') AS failed,
                   count(*) FILTER (WHERE state = 'excluded') AS excluded,
                   coalesce(sum(price_micros) FILTER (WHERE state IN ('pending', 'processing', 'failed')), 0) AS quote
            FROM pipeline.pages_view WHERE book_id = b.id) p
        WHERE b.id = ANY(%(ids)s::uuid[]) AND b.state <> 'deleted' AND (
            (b.pending, b.translated, b.failed, b.excluded, b.quote_micros)
                <> (p.pending, p.translated, p.failed, p.excluded, p.quote)
            OR b.state = 'complete' AND p.pending + p.failed > 0
            OR b.state = 'failed' AND (p.failed = 0 OR p.pending > 0)
            OR b.state = 'ready' AND p.pending = 0)"""):
        pages = f"{row.pending} pending, {row.translated} translated, {row.failed} failed and {row.excluded} excluded"
        yield Observation(
            row.id,
            row.workspace_id,
            f"The book is {words(row.state)}, and its state or totals do not fit its pages: {pages}.",
        )


@check(
    Cadence.DAY,
    BOOKS,
    promise=DELETED_IS_GONE,
    remedy="Delete the book's rows from `details`, `sources`, `translations` and `pages` in the schema `pipeline`.",
)
def deleted_text_remains(page: Page) -> Iterator[Observation]:
    """A deleted book still has a title or pages."""
    for row in page.rows("""
        SELECT id, workspace_id FROM pipeline.books_view b WHERE id = ANY(%(ids)s::uuid[]) AND state = 'deleted'
        AND (file_name IS NOT NULL OR EXISTS (SELECT FROM pipeline.pages_view WHERE book_id = b.id OFFSET 0))"""):
        yield Observation(row.id, row.workspace_id, "The book is deleted, but some of its text is still stored.")


@check(
    Cadence.DAY,
    BOOKS,
    remedy="Delete the book's rows from `pipeline.drafts`, except those whose `turn` is their page's `text_turn`.",
)
def drafts_left_behind(page: Page) -> Iterator[Observation]:
    """A book is complete, cancelled or deleted, and still has drafts that never became a page's translation."""
    for row in page.rows("""
        SELECT b.id, b.workspace_id, b.state, d.drafts FROM pipeline.books_view b, LATERAL (
            SELECT count(*) AS drafts FROM pipeline.drafts_view WHERE book_id = b.id AND NOT accepted) d
        WHERE b.id = ANY(%(ids)s::uuid[]) AND b.state IN ('complete', 'cancelled', 'deleted') AND d.drafts > 0"""):
        summary = f"The book is {words(row.state)}, but still has {count(row.drafts, 'unused draft')}."
        yield Observation(row.id, row.workspace_id, summary)
