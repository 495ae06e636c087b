"""Earlier versions of glossaries and styles, against which a late edit is merged."""

from alembic import op

revision = "api_guide_versions"
down_revision = "api_0001"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE guide_versions (
            guide_id uuid REFERENCES guides ON DELETE CASCADE,
            part text,
            version text,
            content jsonb NOT NULL,
            replaced_at timestamptz NOT NULL,
            PRIMARY KEY (guide_id, part, version)
        )
    """)
