"""Read from the database at each scrape, so that every replica gives the same figures whichever ran the check."""

import logging
from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from octavo_database import Database

log = logging.getLogger(__name__)
_OF_EACH_CHECK = (
    (GaugeMetricFamily, "octavo_findings_open", "Findings that are open or acknowledged", "open"),
    (GaugeMetricFamily, "octavo_findings_unacknowledged", "Open findings that nobody has acknowledged", "new"),
    (GaugeMetricFamily, "octavo_check_last_run_timestamp_seconds", "When the check's last run began", "ran"),
    (GaugeMetricFamily, "octavo_check_duration_seconds", "How long that run took", "seconds"),
    (GaugeMetricFamily, "octavo_check_candidates", "Subjects that it examined", "candidates"),
    (GaugeMetricFamily, "octavo_check_findings", "Subjects that it found at fault", "findings"),
    (CounterMetricFamily, "octavo_check_runs", "Runs of the check", "runs"),
    (CounterMetricFamily, "octavo_check_failures", "Runs that raised or timed out", "failures"),
)


class CheckMetrics(Collector):
    def __init__(self, database: Database) -> None:
        self._database = database

    def describe(self) -> list[Metric]:
        return []  # or registering would query the database

    def collect(self) -> Iterator[Metric]:
        try:
            with self._database.transaction() as tx:
                checks = tx.all("""
                    SELECT c.*, extract(epoch FROM last_run_at)::float AS ran, f.* FROM checks c, LATERAL (
                        SELECT count(*) AS open, count(*) FILTER (WHERE state = 'open') AS new FROM findings
                        WHERE check_name = c.id AND closed_at IS NULL) f
                    WHERE last_run_at IS NOT NULL""")
        except Exception:
            log.exception("The checks' metrics cannot be read")
            return
        for family, name, meaning, column in _OF_EACH_CHECK:
            metric = family(name, meaning, labels=["check"])
            for row in checks:
                metric.add_metric([row.id], getattr(row, column))
            yield metric
        for row in checks:
            if row.id == "dead_letter_depth" and row.figure is not None:
                yield GaugeMetricFamily("octavo_dead_letters", "Dead letters, counted each hour", row.figure)
