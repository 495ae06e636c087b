"""What a book's notes were before each correction, and when they were approved."""

from alembic import op

revision = "api_note_changes"
down_revision = "api_notes"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE guides ADD notes_approved_at timestamptz;
        CREATE TABLE note_changes (
            book_id uuid REFERENCES guides ON DELETE CASCADE,
            turns_version text,
            turns jsonb NOT NULL,
            replaced jsonb NOT NULL,
            changed_at timestamptz NOT NULL,
            PRIMARY KEY (book_id, turns_version)
        );
    """)
