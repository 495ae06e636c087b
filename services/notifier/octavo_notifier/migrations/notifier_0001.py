"""The inbox, and the queue and log of what leaves by mail and webhook. No title, link or secret is kept here."""

from alembic import op

revision = "notifier_0001"
down_revision = None


def upgrade() -> None:
    op.execute("""
        CREATE TABLE notifications (
            id uuid PRIMARY KEY,
            workspace_id uuid,  -- NULL is the operator
            kind text NOT NULL,
            subject text NOT NULL,
            book_id uuid,
            time timestamptz NOT NULL,
            data jsonb NOT NULL,
            trace text,
            created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
            UNIQUE (subject, kind)
        );
        CREATE INDEX ON notifications (workspace_id, time, id);

        CREATE TABLE deliveries (
            id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
            notification_id uuid REFERENCES notifications ON DELETE CASCADE,  -- NULL for a sign-in link
            workspace_id uuid,
            channel text NOT NULL CHECK (channel IN ('email', 'webhook')),
            endpoint_id uuid,
            state text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'delivered', 'failed', 'dropped')),
            attempts jsonb NOT NULL DEFAULT '[]',
            created_at timestamptz NOT NULL DEFAULT now(),
            due_at timestamptz DEFAULT now(),
            lease_id uuid
        );
        CREATE INDEX ON deliveries (channel, due_at) WHERE due_at IS NOT NULL;
        CREATE INDEX ON deliveries (endpoint_id) WHERE lease_id IS NOT NULL;
        CREATE INDEX ON deliveries (workspace_id, created_at, id);
        CREATE INDEX ON deliveries (notification_id);
        CREATE INDEX ON deliveries (created_at);

        CREATE TABLE channels (email boolean NOT NULL);
        INSERT INTO channels VALUES (false);

        CREATE VIEW notifications_view AS
            SELECT id, workspace_id, kind, subject, book_id, time, data, created_at FROM notifications;
        CREATE VIEW deliveries_view AS
            SELECT d.id, notification_id, d.workspace_id, kind, channel, endpoint_id, state, attempts, d.created_at, due_at
            FROM deliveries d LEFT JOIN notifications n ON n.id = notification_id;
        CREATE VIEW channels_view AS SELECT email FROM channels;
    """)
