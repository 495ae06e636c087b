from pydantic import Field

from octavo_runtime.settings import Settings


class ReconcilerSettings(Settings):
    """Reconciler"""

    check_page_subjects: int = Field(200, ge=1)
    """How many books, wallets or top-ups a check examines in one query."""
    check_subjects_per_minute: int = Field(1000, ge=1)
    """A run examines this many for each minute of its cadence, and the next run carries on from there."""
    check_query_seconds: float = Field(30, gt=0)
    """A check fails when one of its queries takes longer."""
    check_concurrency: int = Field(4, ge=1)
    """How many checks one replica runs at once."""
    behind_seconds: float = Field(300, gt=0)
    """A service that leaves a message unhandled for this long gets a finding. It has as long again after an outage."""
    stuck_seconds: float = Field(3600, gt=0)
    """So does an import, a cancellation, the mail server or a check that makes no progress for this long."""
    stale_top_up_seconds: float = Field(900, gt=0)
    """A top-up is stale when it is still pending this long after it should have ended or gone to review."""
    stale_refund_seconds: float = Field(600, gt=0)
    """A refund that has not reached the provider after this long is handed back to billing."""
    stale_upkeep_seconds: float = Field(600, gt=0)
    """An invoice or an automatic top-up is overdue after this long."""
    stale_processing_days: float = Field(7, gt=0)
    """The same for a refund that waits only on the provider."""
    provider_lag_seconds: float = Field(60, ge=0)
    """A provider's figures are compared with the ledger only if they are this much newer than its last entry."""
    margin_days: int = Field(7, ge=1, le=3650)
    """A tier's revenue is compared with its cost over the books that it finished in this many days."""
    margin_pages: int = Field(50, ge=1)
    """A tier that sold fewer pages in them gets no finding for selling below cost."""
    reconcile_poll_seconds: float = Field(10, ge=0)
    """How long `POST /v1/admin/reconcile` waits for the payment providers before it runs the checks."""
    audit_breaches_listed: int = Field(1000, ge=1)
    """An audit counts every breach, and lists this many."""
    closed_finding_days: float = Field(90, gt=0)
    """How long a standing finding is kept once it has closed."""
