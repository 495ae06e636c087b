"""Addresses that wait to be confirmed. Those already in `mail_settings` count as confirmed."""

from alembic import op

revision = "notifications_confirmations"
down_revision = "notifications_errands"


def upgrade() -> None:
    op.execute("""
        -- One row for each link that was mailed. A change takes effect once all of its rows are confirmed.
        CREATE TABLE confirmations (
            digest bytea PRIMARY KEY,
            workspace_id uuid NOT NULL,
            purpose text NOT NULL CHECK (purpose IN ('mail', 'sign_in')),
            address text NOT NULL,
            sent_to text NOT NULL,
            confirmed boolean NOT NULL DEFAULT false,
            expires_at timestamptz NOT NULL,
            UNIQUE (workspace_id, purpose, sent_to)
        );

        -- In each mail, so that whoever gets it can stop it without signing in.
        ALTER TABLE mail_settings ADD stop_token uuid NOT NULL UNIQUE DEFAULT gen_random_uuid();
        CREATE OR REPLACE VIEW mail_settings_view AS
            SELECT workspace_id, address, kinds, stop_token FROM mail_settings WHERE address IS NOT NULL;
    """)
