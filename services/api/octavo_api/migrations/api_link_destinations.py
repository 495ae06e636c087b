"""A sign-in link remembers the page that its holder was on the way to."""

from alembic import op

revision = "api_link_destinations"
down_revision = "api_guide_versions"


def upgrade() -> None:
    op.execute("ALTER TABLE passes ADD destination text")
