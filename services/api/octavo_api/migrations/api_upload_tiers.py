"""What tells a repeated upload from a second copy of the same file in another tier."""

from alembic import op

revision = "api_upload_tiers"
down_revision = "api_notes"


def upgrade() -> None:
    # `upload_claims` knows only the newest copy. It stays for earlier uploads, and for replicas without tiers.
    op.execute("""
        ALTER TABLE uploads ADD tier text, ADD fingerprint bytea;
        CREATE INDEX ON uploads (fingerprint);
    """)
