"""An edition's metadata and cover, and the files that have been made of a book."""

from alembic import op

revision = "api_editions"
down_revision = "api_series"


def upgrade() -> None:
    op.execute("""
        -- Of a book. For a workspace, or for a series in a row with no language, it holds the defaults.
        ALTER TABLE guides ADD metadata jsonb NOT NULL DEFAULT '{}';
        -- The first book in a line of revised editions, whose identifier they all keep. Null is the book itself.
        ALTER TABLE guides ADD first_edition_id uuid;

        CREATE TABLE covers (
            book_id uuid PRIMARY KEY REFERENCES uploads ON DELETE CASCADE,
            version uuid NOT NULL DEFAULT gen_random_uuid(),
            media_type text NOT NULL,
            width int NOT NULL,
            height int NOT NULL,
            content bytea NOT NULL,
            thumbnail bytea NOT NULL
        );

        -- It is due to be made while it has no result, and then due to be removed. It outlives its book until its file is gone.
        CREATE TABLE renderings (
            id uuid PRIMARY KEY,
            book_id uuid REFERENCES uploads ON DELETE SET NULL,
            workspace_id uuid NOT NULL,
            variant uuid NOT NULL,  -- the same for the same options, whatever the content
            blob text NOT NULL,
            request jsonb NOT NULL,
            result jsonb,
            tries int NOT NULL DEFAULT 0,
            created_at timestamptz NOT NULL DEFAULT now(),
            due_at timestamptz NOT NULL DEFAULT now(),
            lease_id uuid
        );
        CREATE INDEX ON renderings (book_id, variant);
        CREATE INDEX ON renderings (due_at);
        CREATE INDEX ON renderings (workspace_id, due_at) WHERE result IS NULL;
    """)
