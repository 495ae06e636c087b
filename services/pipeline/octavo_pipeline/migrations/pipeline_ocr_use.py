"""The scanned pages that were read for each book, and the books whose files are still to be removed."""

from alembic import op

revision = "pipeline_ocr_use"
down_revision = "pipeline_history"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE ocr_use (
            book_id uuid PRIMARY KEY,
            workspace_id uuid NOT NULL,
            pages int NOT NULL,
            used_at timestamptz NOT NULL DEFAULT now()
        );
        CREATE INDEX ON ocr_use (workspace_id);
        CREATE VIEW purges_view AS
            SELECT p.id, b.workspace_id FROM purges p JOIN books b USING (id) WHERE NOT done_once;
    """)
