"""Wallets, holds and the ledger."""

from alembic import op

revision = "billing_0001"
down_revision = None


def upgrade() -> None:
    op.execute("""
        CREATE TABLE wallets (
            workspace_id uuid PRIMARY KEY,
            available_micros bigint NOT NULL DEFAULT 0,  -- below zero only after a reversal
            held_micros bigint NOT NULL DEFAULT 0 CHECK (held_micros >= 0),
            granted_micros bigint NOT NULL DEFAULT 0 CHECK (granted_micros >= 0)
        ) WITH (fillfactor = 50);

        CREATE TABLE holds (
            job_id uuid PRIMARY KEY,
            position bigint GENERATED ALWAYS AS IDENTITY,
            book_id uuid NOT NULL,
            workspace_id uuid NOT NULL,
            state text NOT NULL CHECK (state IN ('waiting', 'held', 'closed')),
            prices_micros bigint[] NOT NULL,
            remaining_micros bigint NOT NULL CHECK (remaining_micros >= 0 AND (state = 'held' OR remaining_micros = 0)),
            charged_micros bigint NOT NULL,
            charged_pages int NOT NULL,
            created_at timestamptz NOT NULL DEFAULT now()
        ) WITH (fillfactor = 70);
        CREATE INDEX ON holds (workspace_id, book_id);
        CREATE INDEX ON holds (workspace_id) WHERE state = 'waiting';
        CREATE INDEX ON holds (job_id) WHERE state <> 'closed';

        CREATE TABLE entries (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            workspace_id uuid NOT NULL,
            kind text NOT NULL,
            from_account text NOT NULL,
            to_account text NOT NULL CHECK (to_account <> from_account),
            amount_micros bigint NOT NULL CHECK (amount_micros >= 0),
            caused_by uuid NOT NULL,
            book_id uuid,
            job_id uuid,
            page int,
            top_up_id uuid,
            adjustment_id uuid,
            reason text,
            created_at timestamptz NOT NULL DEFAULT now(),
            UNIQUE (caused_by, kind)
        );
        CREATE INDEX ON entries (workspace_id, book_id);
        CREATE INDEX ON entries (book_id) WHERE book_id IS NOT NULL;
        CREATE INDEX ON entries (top_up_id) WHERE top_up_id IS NOT NULL;

        CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN RAISE EXCEPTION USING MESSAGE = TG_TABLE_NAME || ' is append-only: correct a row with a new one'; END $$;
        CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON entries EXECUTE FUNCTION refuse_change();

        CREATE VIEW wallets_view AS
            SELECT workspace_id, available_micros + held_micros AS balance_micros, held_micros, granted_micros FROM wallets;
        CREATE VIEW holds_view AS
            SELECT job_id, book_id, workspace_id, state, remaining_micros, created_at, charged_micros, charged_pages,
                   prices_micros[1] AS first_price_micros
            FROM holds;
        CREATE VIEW entries_view AS
            SELECT id, workspace_id, side.account, kind, side.amount_micros, book_id, page, caused_by, created_at, job_id,
                   top_up_id, adjustment_id
            FROM entries e,
                 LATERAL (VALUES (from_account, -e.amount_micros), (to_account, e.amount_micros)) side (account, amount_micros);
        COMMENT ON VIEW entries_view IS
            'Two rows to an entry, which sum to zero. The balance of a workspace is the sum over the accounts available and '
            'held. The price of a page is the row of kind charge in the account revenue.';
    """)
