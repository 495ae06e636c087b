"""Top-ups, adjustments, saved cards and the statement."""

from alembic import op

revision = "billing_0002"
down_revision = "billing_0001"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE top_ups (
            id uuid PRIMARY KEY,
            workspace_id uuid NOT NULL,
            method text NOT NULL,
            provider text NOT NULL,
            flow text NOT NULL,
            amount_micros bigint NOT NULL CHECK (amount_micros > 0),
            currency text NOT NULL,
            live boolean,
            public_url text NOT NULL,
            save_card boolean NOT NULL,
            customer text,
            payment_method text,
            created_at timestamptz NOT NULL,
            deadline timestamptz NOT NULL,
            review_at timestamptz NOT NULL,
            state text NOT NULL CHECK (state IN ('pending', 'confirmed', 'expired', 'failed', 'needs_review')),
            reason text,
            dismissed text,
            reference text,
            payment text,
            checkout_url text,
            evidence jsonb,
            tries int NOT NULL,
            step_at timestamptz,
            changed_at timestamptz NOT NULL DEFAULT now(),
            poll_asked_at timestamptz,
            due_at timestamptz,
            lease_id uuid,
            UNIQUE (provider, reference),
            UNIQUE (provider, payment)
        );
        CREATE INDEX ON top_ups (workspace_id, created_at);
        CREATE INDEX ON top_ups (state, created_at);
        CREATE INDEX ON top_ups (created_at) WHERE state = 'confirmed' AND reason IS NOT NULL;
        CREATE INDEX ON top_ups (id) WHERE state IN ('pending', 'needs_review');
        CREATE INDEX ON top_ups (poll_asked_at);
        CREATE INDEX ON top_ups (due_at) WHERE due_at IS NOT NULL;

        CREATE TABLE top_up_history (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            top_up_id uuid NOT NULL,
            time timestamptz NOT NULL DEFAULT now(),
            state text NOT NULL,
            reason text,
            evidence jsonb,
            operator text,
            note text
        );
        CREATE INDEX ON top_up_history (top_up_id);
        CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON top_up_history EXECUTE FUNCTION refuse_change();

        CREATE TABLE adjustments (
            id uuid PRIMARY KEY,
            workspace_id uuid NOT NULL,
            top_up_id uuid NOT NULL REFERENCES top_ups,
            kind text NOT NULL CHECK (kind IN ('refund', 'provider_refund', 'dispute')),
            state text NOT NULL CHECK (state IN ('requested', 'processing', 'succeeded', 'failed')),
            amount_micros bigint NOT NULL,
            debited_micros bigint NOT NULL,
            moves int NOT NULL,
            reference text,
            seen_at timestamptz NOT NULL,
            created_at timestamptz NOT NULL DEFAULT now(),
            changed_at timestamptz NOT NULL DEFAULT now(),
            tries int NOT NULL DEFAULT 0,
            due_at timestamptz,
            lease_id uuid,
            UNIQUE (top_up_id, reference)
        );
        CREATE INDEX ON adjustments (id) WHERE state IN ('requested', 'processing');
        CREATE INDEX ON adjustments (due_at) WHERE due_at IS NOT NULL;

        CREATE TABLE cards (
            id uuid PRIMARY KEY,
            workspace_id uuid NOT NULL,
            customer text NOT NULL,
            payment_method text NOT NULL,
            brand text,  -- these three are erased when it is removed; the row stays, so that no late poll saves it again
            last4 text,
            expires text,
            created_at timestamptz NOT NULL DEFAULT now(),
            removed_at timestamptz,
            tries int NOT NULL DEFAULT 0,
            due_at timestamptz,
            lease_id uuid
        );
        CREATE INDEX ON cards (workspace_id);
        CREATE INDEX ON cards (due_at) WHERE due_at IS NOT NULL;

        CREATE VIEW top_ups_view AS
            SELECT id, workspace_id, method, provider, flow, amount_micros, currency, live, public_url, save_card, customer,
                   payment_method, created_at, deadline, review_at, state, reason, reference, payment, checkout_url,
                   evidence, changed_at, poll_asked_at,
                   CASE WHEN payment IS NULL THEN 0 ELSE greatest(0, least(
                       amount_micros - (SELECT coalesce(sum(debited_micros), 0)::bigint FROM adjustments WHERE top_up_id = t.id),
                       (SELECT available_micros + least(0, held_micros - granted_micros) FROM wallets w
                        WHERE w.workspace_id = t.workspace_id))) / 10000 * 10000 END AS refundable_micros  -- only to be shown
            FROM top_ups t;
        CREATE VIEW top_up_history_view AS SELECT id, top_up_id, time, state, reason, evidence, operator, note FROM top_up_history;
        CREATE VIEW adjustments_view AS
            SELECT id, workspace_id, top_up_id, kind, state, amount_micros, debited_micros, reference, created_at, changed_at
            FROM adjustments;
        CREATE VIEW cards_view AS
            SELECT id, workspace_id, brand, last4, expires, created_at FROM cards WHERE removed_at IS NULL;

        CREATE VIEW statement_view AS
            SELECT workspace_id, caused_by AS id, created_at, kind,
                   CASE to_account WHEN 'available' THEN amount_micros ELSE -amount_micros END AS amount_micros,
                   book_id, NULL::bigint AS pages, top_up_id, adjustment_id, reason
            FROM entries WHERE book_id IS NULL
            UNION ALL
            SELECT workspace_id, book_id, min(created_at), 'charge', -sum(charged_micros)::bigint, book_id,
                   sum(charged_pages), NULL, NULL, NULL
            FROM holds GROUP BY workspace_id, book_id HAVING sum(charged_pages) > 0;
        COMMENT ON VIEW statement_view IS 'Sums to the balance. A book is one row, dated by its first job.';
    """)
