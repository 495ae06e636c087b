"""The daily figures, and the little that must be remembered of each book to add to them."""

from alembic import op

revision = "analytics_0001"
down_revision = None


def upgrade() -> None:
    op.execute("""
        CREATE TABLE books (
            id uuid PRIMARY KEY,
            source_language text NOT NULL,
            target_language text NOT NULL,
            started_at timestamptz,
            completed boolean NOT NULL
        );

        CREATE TABLE figures (
            day date,
            workspace_id uuid,
            source_language text,  -- empty for a wallet's events, and for a book that was never read
            target_language text,
            pages bigint NOT NULL,
            characters bigint NOT NULL,
            revenue_micros bigint NOT NULL,
            gpu_milliseconds bigint NOT NULL,
            failed_attempts bigint NOT NULL,
            failed_pages bigint NOT NULL,
            completed_books bigint NOT NULL,
            failed_books bigint NOT NULL,
            rejected_books bigint NOT NULL,
            finish_milliseconds bigint NOT NULL,
            paid_micros bigint NOT NULL,
            refunded_micros bigint NOT NULL,
            granted_micros bigint NOT NULL,
            PRIMARY KEY (day, workspace_id, source_language, target_language)
        ) WITH (fillfactor = 70);

        -- Kept apart from the figures, so that neither a new price nor a rebuild changes what earlier days cost.
        CREATE TABLE gpu_prices (since date PRIMARY KEY, hour_micros bigint NOT NULL);

        CREATE VIEW figures_view AS
            SELECT day, workspace_id, nullif(source_language, '') AS source_language,
                   nullif(target_language, '') AS target_language, pages, characters, revenue_micros, gpu_milliseconds,
                   round(gpu_milliseconds / 3600000.0 * coalesce(
                       (SELECT hour_micros FROM gpu_prices WHERE since <= day ORDER BY since DESC LIMIT 1), 0
                   ))::bigint AS gpu_cost_micros,
                   failed_attempts, failed_pages, completed_books, failed_books, rejected_books, finish_milliseconds,
                   paid_micros, refunded_micros, granted_micros
            FROM figures;
    """)
