"""Tax, invoices, automatic top-ups and closed wallets. Every payment and refund so far gets its document."""

from alembic import op

revision = "billing_selling"
down_revision = "billing_0002"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE wallets ADD closed_at timestamptz, ADD emptied_at timestamptz;
        CREATE INDEX ON wallets (workspace_id) WHERE closed_at IS NOT NULL AND emptied_at IS NULL;
        ALTER TABLE top_ups ADD automatic boolean NOT NULL DEFAULT false, ADD stripe_tax boolean NOT NULL DEFAULT false,
            ADD tax_micros bigint NOT NULL DEFAULT 0, ADD added_tax_micros bigint NOT NULL DEFAULT 0,
            ADD tax_percent numeric, ADD reverse_charge boolean NOT NULL DEFAULT false, ADD buyer jsonb;
        ALTER TABLE adjustments ADD tax_micros bigint NOT NULL DEFAULT 0;

        CREATE TABLE auto_top_ups (
            workspace_id uuid PRIMARY KEY,
            below_micros bigint NOT NULL,
            amount_micros bigint NOT NULL,
            monthly_limit_micros bigint NOT NULL,
            card_id uuid NOT NULL,
            due_at timestamptz,
            top_up_id uuid,
            stopped text
        );

        CREATE TABLE invoices (
            id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
            entry_id bigint NOT NULL UNIQUE,
            kind text NOT NULL,
            series text NOT NULL,
            position int NOT NULL,
            number text NOT NULL UNIQUE,
            cause text NOT NULL,
            workspace_id uuid NOT NULL,
            top_up_id uuid NOT NULL,
            adjustment_id uuid,
            paid_at timestamptz NOT NULL,
            issued_at timestamptz NOT NULL DEFAULT clock_timestamp(),
            amount_micros bigint NOT NULL,  -- below zero on a credit note, as is the tax
            tax_micros bigint NOT NULL,
            content jsonb NOT NULL,
            UNIQUE (series, position)
        );
        CREATE INDEX ON invoices (top_up_id);
        CREATE INDEX ON invoices (workspace_id, paid_at, id);
        CREATE INDEX ON invoices (paid_at, id);
        CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON invoices EXECUTE FUNCTION refuse_change();

        -- `counted_in` is the table that the numbers went into. A dump is restored into another, which begins a new series.
        CREATE TABLE invoice_counters (kind text PRIMARY KEY, series text NOT NULL, counted_in oid, last int NOT NULL DEFAULT 0);
        INSERT INTO invoice_counters VALUES ('invoice', 'INV-', 'invoices'::regclass), ('credit_note', 'CN-', 'invoices'::regclass);

        -- Filled by a trigger, so that what a replica of an earlier release books is invoiced too.
        CREATE TABLE uninvoiced (entry_id bigint PRIMARY KEY);
        CREATE FUNCTION queue_invoice() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN INSERT INTO billing.uninvoiced VALUES (NEW.id); PERFORM pg_notify('wallet_upkeep', ''); RETURN NULL; END $$;
        CREATE TRIGGER queue_invoice AFTER INSERT ON entries FOR EACH ROW WHEN (NEW.top_up_id IS NOT NULL)
            EXECUTE FUNCTION queue_invoice();
        INSERT INTO uninvoiced SELECT id FROM entries WHERE top_up_id IS NOT NULL;

        CREATE OR REPLACE VIEW top_ups_view AS
            SELECT id, workspace_id, method, provider, flow, amount_micros, currency, live, public_url, save_card, customer,
                   payment_method, created_at, deadline, review_at, state, reason, reference, payment, checkout_url,
                   evidence, changed_at, poll_asked_at,
                   CASE WHEN payment IS NULL THEN 0 ELSE greatest(0, least(
                       amount_micros - (SELECT coalesce(sum(debited_micros), 0)::bigint FROM adjustments WHERE top_up_id = t.id),
                       (SELECT available_micros + least(0, held_micros - granted_micros) FROM wallets w
                        WHERE w.workspace_id = t.workspace_id))) / 10000 * 10000 END AS refundable_micros,  -- only to be shown
                   automatic, stripe_tax, tax_micros, added_tax_micros
            FROM top_ups t;
        CREATE OR REPLACE VIEW adjustments_view AS
            SELECT id, workspace_id, top_up_id, kind, state, amount_micros, debited_micros, reference, created_at, changed_at,
                   tax_micros
            FROM adjustments;
        -- The two halves of the statement, each in the order of an index, so that a page costs the same in a long one.
        CREATE INDEX ON entries (workspace_id, created_at, caused_by) WHERE book_id IS NULL;
        CREATE VIEW payments_view AS
            SELECT workspace_id, caused_by AS id, created_at, kind,
                   CASE to_account WHEN 'available' THEN amount_micros ELSE -amount_micros END AS amount_micros,
                   book_id, NULL::bigint AS pages, top_up_id, adjustment_id, reason
            FROM entries WHERE book_id IS NULL;
        CREATE INDEX ON holds (workspace_id, created_at, book_id);
        CREATE VIEW book_charges_view AS
            SELECT workspace_id, book_id AS id, created_at, amount_micros, pages FROM holds h, LATERAL (
                SELECT -sum(charged_micros)::bigint AS amount_micros, sum(charged_pages) AS pages, min(position) AS first
                FROM holds WHERE (workspace_id, book_id) = (h.workspace_id, h.book_id)) jobs
            WHERE position = first AND pages > 0;
        CREATE VIEW invoices_view AS SELECT * FROM invoices;
        CREATE VIEW auto_top_ups_view AS
            SELECT a.*, (SELECT coalesce(sum(amount_micros), 0)::bigint FROM top_ups t
                         WHERE t.workspace_id = a.workspace_id AND automatic AND state NOT IN ('failed', 'expired')
                           AND created_at >= date_trunc('month', now(), 'UTC')) AS this_month_micros
            FROM auto_top_ups a;
        CREATE VIEW closings_view AS SELECT workspace_id, closed_at, emptied_at FROM wallets WHERE closed_at IS NOT NULL;
        CREATE VIEW payers_view AS
            SELECT workspace_id FROM entries
            WHERE book_id IS NULL AND reason IS DISTINCT FROM 'Welcome credit' GROUP BY workspace_id
            HAVING sum(CASE to_account WHEN 'available' THEN amount_micros ELSE -amount_micros END) > 0;
        COMMENT ON VIEW payers_view IS 'Those that have paid and not taken it all back, or were given credit by the operator.';
    """)
