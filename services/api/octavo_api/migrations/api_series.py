"""Series, whose books share a guide for each language, and books that share one uploaded file."""

from alembic import op

revision = "api_series"
down_revision = "api_upload_tiers"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE series (
            id uuid PRIMARY KEY,
            workspace_id uuid NOT NULL REFERENCES workspaces,
            name text NOT NULL,
            created_at timestamptz NOT NULL DEFAULT now()
        );
        CREATE INDEX ON series (workspace_id, created_at, id);

        -- `file_id` is the book under whose ID the file is stored, which may be deleted by now. Null is the book itself.
        ALTER TABLE uploads ADD series_id uuid REFERENCES series ON DELETE SET NULL, ADD file_id uuid;
        -- With these, a book that is added in another language is known again when its file is uploaded for that one.
        ALTER TABLE uploads ADD digest text, ADD options jsonb, ADD previous_book_id uuid;
        CREATE INDEX ON uploads (series_id);
        CREATE INDEX ON uploads (coalesce(file_id, id));
        CREATE VIEW files_view AS SELECT id AS book_id, coalesce(file_id, id) AS file_id, created_at FROM uploads;

        -- A series has a guide for each language, whose `corrections` are its notes.
        ALTER TABLE guides ADD series_id uuid REFERENCES series ON DELETE CASCADE, ADD language text;
        CREATE UNIQUE INDEX ON guides (series_id, language);
        CREATE VIEW series_guides_view AS
            SELECT u.id AS book_id, g.glossary -> g.language AS terms, g.style, g.formality, g.corrections AS notes, g.digest
            FROM uploads u JOIN guides g ON (g.series_id, g.language) = (u.series_id, u.target_language);

        -- The ID of an offer is a digest, so nothing of a deleted book's text stays here.
        CREATE TABLE answered_offers (
            guide_id uuid REFERENCES guides ON DELETE CASCADE,
            offer_id text,
            PRIMARY KEY (guide_id, offer_id)
        );
    """)
