"""Previews of replacements, and those that were carried out, for their undo."""

from alembic import op

revision = "api_replacements"
down_revision = "api_members"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE replacements (
            book_id uuid REFERENCES uploads ON DELETE CASCADE,
            id uuid,  -- the same in each book of a series
            position int NOT NULL,
            find text NOT NULL,
            replace text NOT NULL,
            in_series boolean NOT NULL,
            term text,
            author text NOT NULL,
            created_at timestamptz NOT NULL DEFAULT now(),
            paragraphs json NOT NULL,
            unticked int[] NOT NULL DEFAULT '{}',
            apply_id uuid,  -- these two are IDs of commands
            undo_id uuid,
            PRIMARY KEY (book_id, id)
        );
        CREATE INDEX ON replacements (id);
    """)
