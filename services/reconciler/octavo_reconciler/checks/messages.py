"""The flow of commands and events between the services."""

from collections.abc import Iterator

from octavo_reconciler.checks.subjects import BOOKS, NO_WEDGE, ONE_WRITER, WALLETS, followed
from octavo_reconciler.clock import ago
from octavo_reconciler.domain.cadence import Cadence
from octavo_reconciler.domain.findings import Observation
from octavo_reconciler.domain.wording import count, when, words
from octavo_reconciler.registry import Page, Subjects, check

FOLLOWERS = {
    "billing/book.events": ("billing", "book.events", "pipeline"),
    "notifier/book.events": ("notifier", "book.events", "pipeline"),
    "notifier/wallet.events": ("notifier", "wallet.events", "billing"),
}


def backlog(follower: str) -> str:
    """SQL for each log changed since `%(since)s` that this follower is behind on: by how many events, and since when."""
    service, topic, owner = FOLLOWERS[follower]
    return f"""SELECT s.sequence - c.reached AS events,
                      (SELECT time FROM {owner}.events_view e WHERE (e.key, e.sequence) = (s.key, c.reached + 1)) AS since
               FROM {owner}.streams_view s, LATERAL (
                   SELECT coalesce(max(sequence), 0) AS reached FROM {service}.cursors_view
                   WHERE (topic, key) = ('{topic}', s.key)) c
               WHERE s.changed_at > %(since)s::timestamptz AND s.sequence > c.reached"""


@check(
    Cadence.MINUTE,
    Subjects.named(*FOLLOWERS),
    remedy="See that the service is running. If it is, its log and the dead letters name the event that it cannot apply.",
)
def service_behind(page: Page) -> Iterator[Observation]:
    """Billing or the notifier is far behind on events. Lag breaks no promise, so an audit only counts it."""
    # A log that has long been quiet can be behind only if this check has said so, or could not look.
    [(since,)] = page.rows("""
        SELECT CASE WHEN stands_until > now() - interval '5 minutes' THEN 'epoch' ELSE least(
            now(), (SELECT failing_since FROM checks WHERE id = 'service_behind'),
            (SELECT min(first_seen) FROM findings WHERE check_name = 'service_behind' AND closed_at IS NULL)
        ) - %(behind_seconds)s * interval '1s' - interval '10 minutes' END FROM clock""")
    for follower in page.ids:
        for row in page.rows(
            f"""SELECT sum(events) AS events, min(since) AS since FROM ({backlog(follower)}) logs
                HAVING min(since) < {ago("behind_seconds")}""",
            since=since,
        ):
            service, topic, _ = FOLLOWERS[follower]
            events = count(row.events, words(topic))
            summary = f"{words(service).capitalize()} is {events} behind, the oldest from {when(row.since)}."
            yield Observation(follower, None, summary)


@check(
    Cadence.MINUTE,
    Subjects("SELECT DISTINCT message_key FROM messaging.dead_letters WHERE sequence > 0"),
    promise=NO_WEDGE,
    remedy="The dead letter names the cause. Once that is mended, the service applies the event from its log by itself.",
)
def event_not_applicable(page: Page) -> Iterator[Observation]:
    """A service keeps failing on an event, so it follows that book or wallet no further."""
    for service, topic, owner in FOLLOWERS.values():
        for row in page.rows(f"""
            SELECT e.* FROM messaging.dead_letters d JOIN {owner}.events_view e ON (e.key, e.sequence) = (message_key, d.sequence)
            WHERE message_key = ANY(%(ids)s::uuid[]) AND (service, topic) = ('{service}', '{topic}')
              AND d.time < {ago("behind_seconds")} AND d.sequence > {followed(service, topic, "message_key")}
            ORDER BY d.sequence"""):
            event = f"{words(topic)} {row.sequence} ({row.type})"
            summary = f"{words(service).capitalize()} cannot apply {event}, and those after it wait."
            yield Observation(row.key, row.workspace_id, summary)


@check(
    Cadence.MINUTE,
    Subjects.named("api", "billing", "pipeline", "reconciler"),
    remedy="See that Kafka, the pipeline and billing are running, and look among the dead letters. Nothing is lost: a "
    "command is sent again until it is answered.",
)
def commands_unanswered(page: Page) -> Iterator[Observation]:
    """A service's commands have long had no answer."""
    for sender in page.ids:
        for row in page.rows(f"""
            SELECT count(*) AS commands, min(created_at) AS since FROM {sender}.pending_commands_view c
            WHERE created_at < {ago("behind_seconds")}
              AND NOT EXISTS (SELECT FROM pipeline.outcomes_view o WHERE o.id = c.id OFFSET 0)
              AND NOT EXISTS (SELECT FROM billing.outcomes_view o WHERE o.id = c.id OFFSET 0)
            HAVING count(*) > 0"""):
            commands = f"{count(row.commands, 'command')} from {words(sender)}"
            summary = f"No answer has come to {commands}, the oldest sent at {when(row.since)}."
            yield Observation(sender, None, summary)


def _gaps(page: Page, owner: str) -> Iterator[Observation]:
    for row in page.rows(f"""
        SELECT s.key, s.sequence, e.* FROM {owner}.streams_view s, LATERAL (
            SELECT count(*) AS events, max(sequence) AS last, min(workspace_id::text) AS workspace_id
            FROM {owner}.events_view WHERE key = s.key) e
        WHERE s.key = ANY(%(ids)s::uuid[]) AND (e.events <> s.sequence OR e.last <> s.sequence)"""):
        yield Observation(
            row.key, row.workspace_id, f"The log should have {count(row.sequence, 'event')}, but has {row.events:,}."
        )


_RESTORE = "Restore the missing events from a backup. A service that has yet to follow this log waits at the gap."


@check(Cadence.DAY, BOOKS, promise=ONE_WRITER, remedy=_RESTORE)
def book_log_gap(page: Page) -> Iterator[Observation]:
    """A book's event log has a gap."""
    return _gaps(page, "pipeline")


@check(Cadence.DAY, WALLETS, promise=ONE_WRITER, remedy=_RESTORE)
def wallet_log_gap(page: Page) -> Iterator[Observation]:
    """A wallet's event log has a gap."""
    return _gaps(page, "billing")


@check(
    Cadence.HOUR,
    Subjects.named("dead_letters"),
    remedy="Replay or discard them. One that does harm has its own finding.",
)
def dead_letter_depth(page: Page) -> list[Observation]:
    """Counts the dead letters for the metric `octavo_dead_letters`, and opens no finding."""
    page.figure = page.tx.value("SELECT count(*) FROM messaging.dead_letters")
    return []
