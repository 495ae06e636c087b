"""The library counts a workspace's rejected books, however many others it has."""

from alembic import op

revision = "pipeline_rejected_books"
down_revision = "pipeline_ocr_use"


def upgrade() -> None:
    op.execute("CREATE INDEX ON books (workspace_id) WHERE state = 'rejected'")
