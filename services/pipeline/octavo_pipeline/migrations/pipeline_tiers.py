"""Tiers, several engines, the steps of a page, the notes of a book, and what work costs."""

from alembic import op

revision = "pipeline_tiers"
down_revision = "pipeline_edits"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE books ADD tier text, ADD steps text[] NOT NULL DEFAULT '{translate}', ADD tier_chosen_at timestamptz;

        ALTER TABLE dispatches ADD step text NOT NULL DEFAULT 'translate',
                               ADD route text,  -- the tier, the two languages, and the engines that declined the page
                               ADD engine text;  -- where it is open; once it is staged, the one that translated it
        UPDATE dispatches d SET route = concat_ws(' ', '-', source_language, target_language) FROM books b WHERE b.id = d.book_id;
        CREATE INDEX ON dispatches (step, route, rank) WHERE state = 'waiting';
        CREATE INDEX ON dispatches (book_id, step) WHERE step IN ('notes', 'read');

        -- These three quote a book. They go with its other text, whichever release deletes that.
        CREATE TABLE drafts (
            book_id uuid,
            number int,
            turn int,
            basis text NOT NULL,
            draft json NOT NULL,
            edits json NOT NULL,
            doubts json NOT NULL,
            PRIMARY KEY (book_id, number, turn),
            FOREIGN KEY (book_id, number) REFERENCES sources ON DELETE CASCADE
        );
        CREATE TABLE stretches (
            book_id uuid REFERENCES details ON DELETE CASCADE,
            first_page int,
            last_page int NOT NULL,
            reading json,
            failures int NOT NULL DEFAULT 0,
            tried_at timestamptz,
            merged boolean NOT NULL DEFAULT false,
            PRIMARY KEY (book_id, first_page)
        );
        CREATE TABLE notes (
            book_id uuid PRIMARY KEY REFERENCES details ON DELETE CASCADE,
            notes json NOT NULL DEFAULT '{}',
            version int NOT NULL DEFAULT 0,
            offered_in uuid  -- the job that has stopped for the customer's approval
        );

        CREATE TABLE usage (
            book_id uuid,  -- all zeros for a canary
            day date DEFAULT current_date,
            tier text,
            engine text,
            step text,
            calls bigint NOT NULL,
            input_tokens bigint NOT NULL,
            cached_tokens bigint NOT NULL,
            output_tokens bigint NOT NULL,
            reasoning_tokens bigint NOT NULL,
            milliseconds bigint NOT NULL,
            cost_micros numeric(24, 6) NOT NULL,
            PRIMARY KEY (book_id, day, tier, engine, step)
        ) WITH (fillfactor = 70);
        CREATE TABLE sales (
            book_id uuid,
            day date DEFAULT current_date,
            tier text,
            engine text,
            pages bigint NOT NULL,
            revenue_micros bigint NOT NULL,
            PRIMARY KEY (book_id, day, tier, engine)
        ) WITH (fillfactor = 70);
        CREATE INDEX ON usage (day);
        CREATE INDEX ON sales (day);

        -- How each live dispatcher finds the engines, and which routes it finds held up.
        CREATE TABLE engine_reports (id uuid PRIMARY KEY, engines jsonb NOT NULL, holdups jsonb NOT NULL,
                                     reported_at timestamptz NOT NULL, alive_until timestamptz NOT NULL);
        CREATE TABLE engine_use (engine text PRIMARY KEY, used_at timestamptz NOT NULL);
        INSERT INTO engine_use SELECT 'default', used_at FROM endpoint_use;

        CREATE VIEW engines_view AS
            SELECT DISTINCT ON (name) name, kind, state, condition, code, remedy, size AS window_size,
                   CASE WHEN state <> 'up' THEN reported_at - seconds * interval '1s' END AS since,
                   (SELECT count(*) FROM dispatches d WHERE d.state = 'open' AND d.engine = name) AS open
            FROM engine_reports, jsonb_to_recordset(engines)
                 e (name text, kind text, state text, condition text, code text, remedy text, size int, seconds float)
            WHERE alive_until > now()
            ORDER BY name, array_position('{misconfigured,down,no_capacity,up}', state), seconds DESC, size;

        -- With no engine, the catalogue has none for the route, and the remedy says so.
        CREATE VIEW holdups_view AS
            SELECT step, route, condition, engine, remedy
            FROM engine_reports, jsonb_to_recordset(holdups) h (step text, route text, condition text, engine text, remedy text)
            WHERE alive_until > now();

        -- A book is held up only when none of its pages can go on. Ask for one book at a time.
        CREATE VIEW book_work_view AS
            SELECT b.id, b.tier, b.steps, b.character_price_micros,
                   coalesce(CASE WHEN EXISTS (SELECT FROM holdups_view) THEN (
                       SELECT coalesce(h.condition, 'ok') FROM (
                           SELECT DISTINCT step, route FROM dispatches
                           WHERE book_id = b.id AND step <> 'notes' AND state <> 'reported' AND NOT withdrawn) line
                       LEFT JOIN holdups_view h USING (step, route)
                       ORDER BY array_position('{misconfigured,throttled,unreachable}', h.condition) NULLS FIRST LIMIT 1
                   ) END, 'ok') AS condition,
                   CASE WHEN b.steps <> '{translate}' THEN (
                       SELECT jsonb_object_agg(step, pages) FROM (
                           SELECT step, count(*) AS pages FROM dispatches WHERE book_id = b.id AND NOT withdrawn GROUP BY step) at
                   ) END AS pages_at_step,
                   CASE WHEN 'read' = ANY(b.steps) THEN (
                       SELECT count(*) FROM stretches WHERE book_id = b.id AND reading IS NOT NULL) END AS stretches_read,
                   (SELECT offered_in FROM notes WHERE book_id = b.id) AS notes_offered_in
            FROM books b;

        CREATE OR REPLACE VIEW dispatches_view AS
            SELECT book_id, page, turn, state, due_at, remote_id, withdrawn, step FROM dispatches;
        CREATE VIEW drafts_view AS
            SELECT book_id, number, d.turn IS NOT DISTINCT FROM p.text_turn AS accepted
            FROM drafts d LEFT JOIN pages p USING (book_id, number);
        CREATE VIEW notes_view AS SELECT book_id, notes, version FROM notes;
        CREATE VIEW stretches_view AS
            SELECT book_id, first_page, last_page, reading IS NOT NULL AS read, failures, tried_at FROM stretches;
        -- What the steps did to a page's accepted translation.
        CREATE VIEW page_reviews_view AS
            SELECT book_id, number, edits, doubts FROM drafts d JOIN pages p USING (book_id, number) WHERE d.turn = p.text_turn;
        CREATE VIEW usage_view AS
            SELECT b.id AS book_id, workspace_id, source_language, target_language, day, nullif(u.tier, '') AS tier, engine, step,
                   calls, input_tokens, cached_tokens, output_tokens, reasoning_tokens, milliseconds, cost_micros
            FROM usage u LEFT JOIN books b ON b.id = u.book_id;
        CREATE VIEW sales_view AS
            SELECT book_id, workspace_id, day, s.tier, engine, pages, revenue_micros FROM sales s JOIN books b ON b.id = s.book_id;
    """)
    _for_replicas_without_tiers()


def _for_replicas_without_tiers() -> None:
    """They run beside new ones during an upgrade, and after a rollback. Neither trigger fires for a newer replica."""
    op.execute("""
        CREATE FUNCTION route_dispatch() RETURNS trigger LANGUAGE plpgsql SET search_path = pipeline AS $$
        BEGIN
            SELECT concat_ws(' ', coalesce(tier, '-'), source_language, target_language),
                   CASE WHEN 'read' = ANY(steps) THEN 'notes' ELSE 'translate' END
            INTO NEW.route, NEW.step FROM books WHERE id = NEW.book_id;
            RETURN NEW;
        END $$;
        CREATE TRIGGER route_dispatch BEFORE INSERT ON dispatches FOR EACH ROW WHEN (NEW.route IS NULL)
            EXECUTE FUNCTION route_dispatch();

        -- Such a dispatcher would translate a page once, at its one endpoint, and the tier's price would be charged for that.
        -- So the page is put back with a time that only a newer dispatcher takes for due.
        CREATE FUNCTION keep_for_newer() RETURNS trigger LANGUAGE plpgsql SET search_path = pipeline AS $$
        BEGIN
            IF NEW.withdrawn OR EXISTS (
                SELECT FROM books WHERE id = NEW.book_id AND coalesce(tier, 'standard') = 'standard' AND steps = '{translate}')
            THEN
                NEW.engine = NULL;
                RETURN NEW;
            END IF;
            UPDATE dispatches SET state = 'waiting', due_at = 'infinity', remote_id = NULL, running = false
            WHERE (book_id, page, turn) = (OLD.book_id, OLD.page, OLD.turn);
            RETURN NULL;
        END $$;
        CREATE TRIGGER keep_for_newer BEFORE UPDATE OF lease_id ON dispatches FOR EACH ROW
            WHEN (current_setting('octavo.tiers', true) IS DISTINCT FROM 'on') EXECUTE FUNCTION keep_for_newer();
    """)
