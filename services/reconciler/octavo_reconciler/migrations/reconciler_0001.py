"""The checks' schedule, their findings, and the operator's requests."""

from alembic import op

revision = "reconciler_0001"
down_revision = None


def upgrade() -> None:
    op.execute("""
        CREATE TABLE checks (
            id text PRIMARY KEY,
            description text NOT NULL,
            owner text NOT NULL,
            cadence text,
            remedy text,
            cursor text,  -- the last subject that its sweep reached
            last_run_at timestamptz,
            seconds float,
            candidates int,
            findings int,
            figure bigint,
            runs bigint NOT NULL DEFAULT 0,
            failures bigint NOT NULL DEFAULT 0,
            failing_since timestamptz,
            error text,
            due_at timestamptz DEFAULT now(),
            lease_id uuid
        ) WITH (fillfactor = 50);

        CREATE TABLE clock (reading timestamptz NOT NULL, ticked_at timestamptz NOT NULL, stands_until timestamptz NOT NULL);
        INSERT INTO clock VALUES (now(), now(), 'epoch');

        CREATE TABLE findings (
            id uuid PRIMARY KEY,
            check_name text NOT NULL,
            kind text NOT NULL CHECK (kind IN ('standing', 'event')),
            subject text NOT NULL,
            workspace_id uuid,  -- NULL is the system
            summary text NOT NULL,
            remedy text NOT NULL,
            first_seen timestamptz NOT NULL,
            last_seen timestamptz NOT NULL,
            count int NOT NULL,
            state text NOT NULL CHECK (state IN ('open', 'acknowledged', 'cleared', 'resolved')),
            closed_at timestamptz,
            note text
        );
        CREATE UNIQUE INDEX one_finding_per_subject ON findings (check_name, subject) WHERE closed_at IS NULL OR kind = 'event';
        CREATE INDEX ON findings (check_name, last_seen) WHERE closed_at IS NULL;
        CREATE INDEX ON findings (first_seen, id);
        CREATE INDEX ON findings (closed_at) WHERE kind = 'standing';

        CREATE TABLE requests (
            id uuid PRIMARY KEY,
            kind text NOT NULL,
            data jsonb NOT NULL,
            result jsonb,
            due_at timestamptz DEFAULT now(),
            lease_id uuid
        );
        CREATE INDEX ON requests (due_at) WHERE due_at IS NOT NULL;

        CREATE VIEW checks_view AS
            SELECT id AS name, description, owner, cadence, remedy, last_run_at, seconds, candidates, findings, runs, failures,
                   error, CASE WHEN owner = 'reconciler' THEN due_at END AS next_run_at
            FROM checks;
        CREATE VIEW findings_view AS
            SELECT id, check_name, kind, subject, workspace_id, summary, remedy, first_seen, last_seen, count, state,
                   closed_at, note
            FROM findings;
        CREATE VIEW results_view AS SELECT id, result FROM requests WHERE result IS NOT NULL;
    """)
