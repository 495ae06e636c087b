"""The redo of one paragraph. Its result is kept beside the page's translation, until a person chooses."""

from alembic import op

revision = "pipeline_alternatives"
down_revision = "pipeline_reports"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE pages ADD alternative_turn int, ADD paragraph jsonb;

        -- It quotes a book, so it goes with the sources, whichever release deletes those.
        CREATE TABLE alternatives (
            id uuid PRIMARY KEY,  -- that of the command
            book_id uuid NOT NULL,
            number int NOT NULL,
            segment int NOT NULL,
            note text,
            old text NOT NULL,
            new text,
            created_at timestamptz NOT NULL,
            FOREIGN KEY (book_id, number) REFERENCES sources ON DELETE CASCADE
        );
        CREATE INDEX ON alternatives (book_id, number);
        CREATE VIEW alternatives_view AS
            SELECT a.id, book_id, number, segment, note, old, new, created_at,
                   coalesce(p.paragraph ->> 'id' = a.id::text AND p.state = 'pending', false) AS pending
            FROM alternatives a JOIN pages p USING (book_id, number);
    """)
