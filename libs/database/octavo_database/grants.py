"""What each service's role may do. `octavo migrate` grants exactly this, and revokes all else."""

from collections.abc import Sequence

import sqlalchemy

# A service may use all of its own schema. Of the others' it may read only the views that name it here.
# Keep a reader for one release after its last query is gone: the old replicas run on while the new ones start.
READERS = {
    "analytics.figures_view": "api",
    "api.billing_details_view": "billing",
    "api.errands_view": "notifier reconciler",
    "api.erasures_view": "reconciler",
    "api.files_view": "pipeline",
    "api.guides_view": "pipeline",
    "api.mail_settings_view": "notifier",
    "api.pending_commands_view": "billing pipeline reconciler",
    "api.series_guides_view": "pipeline",
    "api.webhook_endpoints_view": "notifier",
    "api.workspaces_view": "reconciler",
    "billing.adjustments_view": "api reconciler",
    "billing.auto_top_ups_view": "api reconciler",
    "billing.book_charges_view": "api",
    "billing.cards_view": "api",
    "billing.closings_view": "api reconciler",
    "billing.cursors_view": "reconciler",
    "billing.entries_view": "api reconciler",
    "billing.events_view": "analytics notifier reconciler",
    "billing.holds_view": "reconciler",
    "billing.invoices_view": "api reconciler",
    "billing.outcomes_view": "analytics api notifier pipeline reconciler",
    "billing.payers_view": "api pipeline",
    "billing.payments_view": "api",
    "billing.pending_commands_view": "reconciler",
    "billing.statement_view": "api",
    "billing.streams_view": "analytics notifier reconciler",
    "billing.top_up_history_view": "api reconciler",
    "billing.top_ups_view": "api reconciler",
    "billing.wallets_view": "api reconciler",
    "notifier.channels_view": "api",
    "notifier.cursors_view": "reconciler",
    "notifier.deliveries_view": "api reconciler",
    "notifier.notifications_view": "api reconciler",
    "pipeline.alternatives_view": "api",
    "pipeline.book_work_view": "api reconciler",
    "pipeline.books_view": "api notifier reconciler",
    "pipeline.details_view": "api",
    "pipeline.dispatches_view": "reconciler",
    "pipeline.drafts_view": "reconciler",
    "pipeline.earlier_translations_view": "api",
    "pipeline.endpoint_view": "api reconciler",
    "pipeline.engines_view": "api reconciler",
    "pipeline.events_view": "analytics api billing notifier reconciler",
    "pipeline.hand_segments_view": "api",
    "pipeline.holdups_view": "reconciler",
    "pipeline.jobs_view": "reconciler",
    "pipeline.notes_view": "api",
    "pipeline.outcomes_view": "analytics api billing notifier reconciler",
    "pipeline.page_history_view": "api",
    "pipeline.page_reviews_view": "api",
    "pipeline.page_turns_view": "api",
    "pipeline.pages_view": "api reconciler",
    "pipeline.pending_commands_view": "reconciler",
    "pipeline.purges_view": "api",
    "pipeline.sales_view": "api reconciler",
    "pipeline.replacements_view": "api",
    "pipeline.reports_view": "api",
    "pipeline.streams_view": "analytics api billing notifier reconciler",
    "pipeline.stretches_view": "api",
    "pipeline.typesettings_view": "api",
    "pipeline.usage_view": "api reconciler",
    "reconciler.checks_view": "api",
    "reconciler.findings_view": "api notifier",
    "reconciler.pending_commands_view": "api billing",
    "reconciler.polls_view": "api",
    "reconciler.results_view": "api",
}
# Every service may change the tables of the shared schema, except these, which only `octavo migrate` writes.
READ_ONLY = ("schemas", "registry_ids")


def grant(connection: sqlalchemy.Connection, services: Sequence[str], shared: str) -> None:
    """In the caller's transaction, so that a running service never finds a right missing for a moment."""
    run = connection.exec_driver_sql
    existing = set(run("SELECT rolname FROM pg_roles").scalars())
    roles = {service: f"octavo_{service}" for service in services}
    if run("SELECT rolsuper OR rolcreaterole FROM pg_roles WHERE rolname = current_user").scalar():
        for role in set(roles.values()) - existing:
            run(f"CREATE ROLE {role} NOLOGIN; GRANT {role} TO CURRENT_USER")
            existing.add(role)
    schemas = ", ".join([*services, shared])
    for service, role in roles.items():
        if role not in existing:
            continue
        run(f"""REVOKE ALL ON ALL TABLES IN SCHEMA {schemas} FROM {role};
                GRANT USAGE ON SCHEMA {schemas} TO {role};
                GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA {service}, {shared} TO {role};
                GRANT USAGE ON ALL SEQUENCES IN SCHEMA {service}, {shared} TO {role};
                REVOKE INSERT, UPDATE, DELETE ON {", ".join(f"{shared}.{it}" for it in READ_ONLY)} FROM {role}""")
        for view, readers in READERS.items():
            if service in readers.split() and view.partition(".")[0] in services:
                run(f"GRANT SELECT ON {view} TO {role}")
