"""What the services have in common: dead letters, and every schema that any release has written."""

from alembic import op

revision = "shared_0001"
down_revision = None


def upgrade() -> None:
    op.execute("""
        CREATE TABLE dead_letters (
            id uuid PRIMARY KEY,
            service text NOT NULL,
            topic text NOT NULL,
            key text NOT NULL,
            value bytea NOT NULL,
            headers jsonb NOT NULL,
            cause text NOT NULL,
            message_id uuid,  -- these three are known if it could be decoded
            message_key uuid,
            sequence bigint,
            time timestamptz NOT NULL DEFAULT now()
        );
        CREATE TABLE schemas (fingerprint bytea PRIMARY KEY, definition jsonb NOT NULL);
        CREATE TABLE registry_ids (id int PRIMARY KEY, fingerprint bytea NOT NULL, given_at timestamptz NOT NULL DEFAULT now());
    """)
