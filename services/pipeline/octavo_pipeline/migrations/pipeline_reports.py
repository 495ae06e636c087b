"""How each book's file was read, and what was left out. A book that an earlier release imported has none."""

from alembic import op

revision = "pipeline_reports"
down_revision = "pipeline_tiers"


def upgrade() -> None:
    op.execute("""
        -- The notices are the report in a few sentences, which every look at a book shows.
        ALTER TABLE details ADD report json, ADD notices json;
        CREATE VIEW reports_view AS SELECT book_id, report, notices FROM details WHERE notices IS NOT NULL;
    """)
