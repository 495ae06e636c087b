"""Several notifications can leave in one mail."""

from alembic import op

revision = "notifier_summaries"
down_revision = "notifier_0001"


def upgrade() -> None:
    op.execute("""
        -- The delivery whose mail carries this one. That delivery names itself, and is the only one of them that falls due.
        ALTER TABLE deliveries ADD summary_id uuid;
        CREATE INDEX ON deliveries (summary_id) WHERE summary_id IS NOT NULL;

        CREATE OR REPLACE VIEW deliveries_view AS
            SELECT d.id, notification_id, d.workspace_id, kind, channel, endpoint_id, state, attempts, d.created_at, due_at,
                   summary_id
            FROM deliveries d LEFT JOIN notifications n ON n.id = notification_id;
    """)
