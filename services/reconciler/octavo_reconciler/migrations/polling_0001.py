"""When each top-up was last asked about at its provider, and when it is next."""

from alembic import op

revision = "polling_0001"
down_revision = None


def upgrade() -> None:
    op.execute("""
        CREATE TABLE polls (
            id uuid PRIMARY KEY,  -- the top-up's
            provider text NOT NULL,
            asked_at timestamptz NOT NULL,  -- billing's last request for a poll, from which the back-off starts again
            attempts int NOT NULL DEFAULT 0,
            failures int NOT NULL DEFAULT 0,
            last_attempt_at timestamptz,
            last_outcome text,
            answered_at timestamptz,
            paid_micros bigint,
            reversed_micros bigint,
            hurried_at timestamptz,
            due_at timestamptz,
            lease_id uuid
        );
        CREATE INDEX ON polls (provider, due_at) WHERE due_at IS NOT NULL;
        CREATE INDEX ON polls (hurried_at) WHERE hurried_at IS NOT NULL;

        CREATE TABLE feeds (
            id text PRIMARY KEY,
            read_until timestamptz NOT NULL DEFAULT now(),
            hurried_at timestamptz,
            due_at timestamptz DEFAULT now(),
            lease_id uuid
        );
        INSERT INTO feeds (id) VALUES ('stripe');

        CREATE VIEW polls_view AS
            SELECT id AS top_up_id, attempts, failures, last_attempt_at, last_outcome, due_at, answered_at, paid_micros,
                   reversed_micros
            FROM polls;
    """)
