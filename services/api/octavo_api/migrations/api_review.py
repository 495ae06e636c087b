"""Comments, approvals of pages, and choices between two translations of a paragraph. All go with their book."""

from alembic import op

revision = "api_review"
down_revision = "api_members"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE comments (
            id uuid PRIMARY KEY,
            book_id uuid NOT NULL REFERENCES uploads ON DELETE CASCADE,
            page int NOT NULL,
            segment int NOT NULL,
            reply_to uuid REFERENCES comments ON DELETE CASCADE,
            author text NOT NULL,
            author_id text NOT NULL,
            text text NOT NULL,
            created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
            resolved_at timestamptz,
            resolved_by text
        );
        CREATE INDEX ON comments (book_id, page);
        CREATE INDEX ON comments (reply_to);

        CREATE TABLE approvals (
            book_id uuid REFERENCES uploads ON DELETE CASCADE,
            page int,
            digest text NOT NULL,  -- of the translation that was approved
            approved_by text NOT NULL,
            approved_at timestamptz NOT NULL DEFAULT now(),
            PRIMARY KEY (book_id, page)
        );

        CREATE TABLE choices (
            book_id uuid REFERENCES uploads ON DELETE CASCADE,
            alternative_id uuid,
            choice text NOT NULL CHECK (choice IN ('old', 'new')),
            PRIMARY KEY (book_id, alternative_id)
        );
    """)
