"""How each workspace wants to be told, what it has read, and the errands left for the notifier and the reconciler."""

from alembic import op

revision = "notifications_0001"
down_revision = None


def upgrade() -> None:
    op.execute("""
        CREATE TABLE read_marks (notification_id uuid PRIMARY KEY);

        -- In both of these, no list of kinds means all kinds.
        CREATE TABLE mail_settings (workspace_id uuid PRIMARY KEY, address text, kinds text[]);
        CREATE TABLE webhook_endpoints (
            id uuid PRIMARY KEY,
            workspace_id uuid NOT NULL,
            url text NOT NULL,
            kinds text[],
            secret text NOT NULL,
            old_secret text,
            old_secret_until timestamptz,
            rotated_by uuid,  -- the request, so that a repeat does not push out the old secret
            created_at timestamptz NOT NULL DEFAULT now(),
            UNIQUE (workspace_id, url)
        );

        CREATE TABLE errands (
            id uuid PRIMARY KEY,
            service text NOT NULL,
            kind text NOT NULL,
            data jsonb NOT NULL,
            created_at timestamptz NOT NULL DEFAULT now(),
            expires_at timestamptz NOT NULL
        );
        CREATE INDEX ON errands (expires_at);

        CREATE VIEW mail_settings_view AS SELECT workspace_id, address, kinds FROM mail_settings WHERE address IS NOT NULL;
        CREATE VIEW webhook_endpoints_view AS
            SELECT id, workspace_id, url, kinds,
                   array_remove(ARRAY[secret, CASE WHEN old_secret_until > now() THEN old_secret END], NULL) AS secrets
            FROM webhook_endpoints;
        CREATE VIEW errands_view AS SELECT id, service, kind, data, created_at FROM errands WHERE expires_at > now();
    """)
