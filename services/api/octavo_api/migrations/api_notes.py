"""A person's corrections to a book's notes, the wish to approve them, and the style of its punctuation."""

from alembic import op

revision = "api_notes"
down_revision = "api_guide_versions"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE guides ADD corrections jsonb NOT NULL DEFAULT '{}',
                           ADD review_notes boolean NOT NULL DEFAULT false,
                           ADD typography text;
        -- So that the dispatcher can tell whether its copy is current without reading 20,000 terms.
        ALTER TABLE guides ADD digest text GENERATED ALWAYS AS (md5(glossary::text || corrections::text)) STORED;
        CREATE OR REPLACE VIEW guides_view AS
            SELECT id, glossary, style, formality, corrections, review_notes, typography, digest FROM guides;
    """)
