"""Books, their pages and jobs, and the dispatcher's queue."""

from alembic import op

revision = "pipeline_0001"
down_revision = None


def upgrade() -> None:
    op.execute("""
        CREATE TABLE books (
            id uuid PRIMARY KEY,
            workspace_id uuid NOT NULL,
            created_at timestamptz NOT NULL,
            state text NOT NULL DEFAULT 'importing',
            source_language text,
            target_language text,
            previous_book_id uuid,
            character_price_micros numeric NOT NULL DEFAULT 0,
            pending int NOT NULL DEFAULT 0,
            translated int NOT NULL DEFAULT 0,
            excluded int NOT NULL DEFAULT 0,
            failed int NOT NULL DEFAULT 0,
            quote_micros bigint NOT NULL DEFAULT 0,
            charged_micros bigint NOT NULL DEFAULT 0,
            batch_size int,
            auto_advance boolean NOT NULL DEFAULT false,
            jobs_opened int NOT NULL DEFAULT 0,
            expires_at timestamptz,
            warned boolean NOT NULL DEFAULT false,
            started_at timestamptz,
            paused_at timestamptz,
            selected_at timestamptz,
            batch_ended_at timestamptz,
            trace text
        ) WITH (fillfactor = 70);
        CREATE INDEX ON books (state) WHERE state NOT IN ('ready', 'complete', 'failed', 'rejected', 'cancelled', 'deleted');
        CREATE INDEX ON books (warned, expires_at) WHERE state <> 'deleted';

        CREATE TABLE jobs (
            id uuid PRIMARY KEY,
            book_id uuid NOT NULL,
            pages int NOT NULL,
            first_price_micros bigint NOT NULL,
            opened_at timestamptz NOT NULL,
            funded_at timestamptz,
            remaining int NOT NULL,
            translated int NOT NULL,
            failed int NOT NULL,
            closed_at timestamptz,
            outcome text
        ) WITH (fillfactor = 70);
        CREATE UNIQUE INDEX one_open_job_per_book ON jobs (book_id) WHERE closed_at IS NULL;

        CREATE TABLE pages (
            book_id uuid,
            number int,
            characters int NOT NULL,
            all_characters int NOT NULL,
            price_micros bigint NOT NULL,
            state text NOT NULL,
            attempts int NOT NULL,
            error text,
            wanted boolean NOT NULL,
            turn int NOT NULL,
            dispatched boolean NOT NULL,
            not_before timestamptz,
            text_turn int,
            correction_id uuid,
            by_hand boolean NOT NULL,
            edited_at timestamptz,
            PRIMARY KEY (book_id, number)
        ) WITH (fillfactor = 50);

        -- All that quotes a book is in details, sources, translations and dispatches, which a deletion empties.
        CREATE TABLE details (
            book_id uuid PRIMARY KEY,
            file_name text NOT NULL,
            title text,
            format text,
            chapters jsonb,
            terms jsonb,
            cover bytea,
            cover_type text,
            error text
        );
        CREATE TABLE sources (
            book_id uuid,
            number int,
            chapter int NOT NULL,
            segments json NOT NULL,
            characters int NOT NULL,
            all_characters int NOT NULL,
            kept json,  -- from an earlier edition: for each segment its translation, or null
            kept_by_hand boolean NOT NULL,
            note text,
            PRIMARY KEY (book_id, number)
        ) WITH (toast_tuple_target = 8000);  -- compressing a page costs more than it saves
        CREATE TABLE translations (
            book_id uuid,
            number int,
            segments json NOT NULL,
            flags text[] NOT NULL DEFAULT '{}',
            PRIMARY KEY (book_id, number)
        ) WITH (toast_tuple_target = 8000);

        CREATE TABLE imports (id uuid PRIMARY KEY, workspace_id uuid NOT NULL, tries int NOT NULL DEFAULT 0,
                              due_at timestamptz DEFAULT now(), lease_id uuid);
        CREATE TABLE purges (id uuid PRIMARY KEY, done_once boolean NOT NULL DEFAULT false,
                             due_at timestamptz DEFAULT now(), lease_id uuid);
        CREATE INDEX ON imports (due_at);
        CREATE INDEX ON purges (due_at);

        CREATE TABLE dispatches (
            book_id uuid,
            page int,
            turn int,
            workspace_id uuid NOT NULL,
            state text NOT NULL DEFAULT 'waiting' CHECK (state IN ('waiting', 'open', 'reported')),
            rank bigint NOT NULL,
            due_at timestamptz NOT NULL,  -- while it is open, the end of its lease
            lease_id uuid,
            remote_id text,
            running boolean NOT NULL DEFAULT false,
            losses int NOT NULL DEFAULT 0,
            withdrawn boolean NOT NULL DEFAULT false,
            segments json,
            flags text[],
            PRIMARY KEY (book_id, page, turn)
        ) WITH (fillfactor = 70, toast_tuple_target = 8000, autovacuum_vacuum_scale_factor = 0.05);
        CREATE INDEX ON dispatches (rank) WHERE state = 'waiting';
        CREATE INDEX ON dispatches (workspace_id, rank) WHERE state = 'waiting';
        CREATE INDEX ON dispatches (book_id) WHERE state = 'open';

        -- How each live dispatcher finds the endpoint.
        CREATE TABLE dispatchers (id uuid PRIMARY KEY, condition text NOT NULL, code text, remedy text,
                                  since timestamptz NOT NULL, alive_until timestamptz NOT NULL);
        CREATE TABLE endpoint_use (used_at timestamptz NOT NULL);
        INSERT INTO endpoint_use VALUES (now());

        CREATE VIEW endpoint_view AS
            SELECT coalesce(worst.condition, 'ok') AS condition, code, remedy, since, used_at
            FROM endpoint_use LEFT JOIN (
                SELECT * FROM dispatchers WHERE alive_until > now() AND condition <> 'ok'
                ORDER BY array_position(ARRAY['misconfigured', 'throttled', 'unreachable'], condition), since LIMIT 1
            ) worst ON true;

        CREATE VIEW books_view AS
            SELECT b.id, b.workspace_id, b.created_at, b.state, b.source_language, b.target_language, b.previous_book_id,
                   b.character_price_micros, b.pending, b.translated, b.excluded, b.failed, b.quote_micros,
                   b.charged_micros, b.expires_at, d.file_name, d.title, d.format, d.error, d.cover_type,
                   j.id AS job_id, j.pages AS job_pages, j.funded_at AS job_funded_at, j.translated AS job_translated,
                   j.first_price_micros AS job_first_price_micros, j.remaining AS job_remaining,
                   (SELECT count(*) FROM dispatches WHERE book_id = b.id AND state = 'open' AND NOT withdrawn) AS submitted,
                   EXISTS (SELECT FROM dispatches WHERE book_id = b.id AND state = 'open' AND running AND NOT withdrawn)
                       AS running
            FROM books b LEFT JOIN details d ON d.book_id = b.id LEFT JOIN jobs j ON j.book_id = b.id AND j.closed_at IS NULL;

        CREATE VIEW details_view AS SELECT book_id, chapters, terms, cover, cover_type FROM details;
        CREATE VIEW jobs_view AS
            SELECT id, book_id, pages, opened_at, funded_at, remaining, translated, failed, closed_at, outcome FROM jobs;
        CREATE VIEW dispatches_view AS SELECT book_id, page, turn, state, due_at, remote_id, withdrawn FROM dispatches;

        CREATE VIEW pages_view AS
            SELECT p.book_id, p.number, s.chapter, p.characters, p.all_characters, p.price_micros, p.attempts, p.error,
                   p.by_hand, p.not_before, s.segments AS source, t.segments AS translation, s.kept,
                   coalesce(t.flags, '{}') AS flags,
                   CASE WHEN p.dispatched AND (SELECT state = 'open' FROM dispatches
                                               WHERE (book_id, page, turn) = (p.book_id, p.number, p.turn))
                        THEN 'processing' ELSE p.state END AS state
            FROM pages p LEFT JOIN sources s USING (book_id, number) LEFT JOIN translations t USING (book_id, number);
    """)
