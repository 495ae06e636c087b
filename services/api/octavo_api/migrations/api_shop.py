"""Billing details, terms, welcome credit, the size of uploads, and workspaces that are suspended or erased."""

from alembic import op

revision = "api_shop"
down_revision = "api_editions"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE workspaces ADD suspension text, ADD erased_at timestamptz;
        -- Unknown for earlier uploads, which therefore count as nothing.
        ALTER TABLE uploads ADD bytes bigint;

        CREATE TABLE billing_details (workspace_id uuid PRIMARY KEY REFERENCES workspaces, details jsonb NOT NULL);
        CREATE VIEW billing_details_view AS SELECT workspace_id, details FROM billing_details;

        -- Every text that somebody has accepted. The activity log says who and when.
        CREATE TABLE terms (version text PRIMARY KEY, markdown text NOT NULL);

        -- A keyed digest of the address, which outlives an erasure so that the credit is given once.
        CREATE TABLE welcomes (mailbox bytea PRIMARY KEY, day date NOT NULL, amount_micros bigint NOT NULL);
        CREATE INDEX ON welcomes (day);

        CREATE TABLE erasures (
            id uuid PRIMARY KEY REFERENCES workspaces,
            asked_at timestamptz NOT NULL DEFAULT now(),
            finished_at timestamptz,
            due_at timestamptz DEFAULT now(),
            lease_id uuid
        );
        CREATE INDEX ON erasures (due_at) WHERE due_at IS NOT NULL;
        CREATE VIEW erasures_view AS SELECT id, asked_at, finished_at FROM erasures;
    """)
