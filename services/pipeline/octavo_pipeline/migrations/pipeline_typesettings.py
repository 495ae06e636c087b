"""The work of setting a book's translated pages in a new style of punctuation."""

from alembic import op

revision = "pipeline_typesettings"
down_revision = "pipeline_reports"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE typesettings (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            book_id uuid NOT NULL,
            next_page int NOT NULL DEFAULT 1,
            in_flight jsonb,  -- null during the first pass; then the page and turn of each dispatch to wait for
            due_at timestamptz DEFAULT now(),
            lease_id uuid
        );
        CREATE INDEX ON typesettings (due_at);
        CREATE INDEX ON typesettings (book_id);
        CREATE VIEW typesettings_view AS SELECT book_id FROM typesettings;
    """)
