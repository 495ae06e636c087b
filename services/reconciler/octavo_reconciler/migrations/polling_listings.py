"""How far each provider's listing has been searched for lost top-ups."""

from alembic import op

revision = "polling_listings"
down_revision = "polling_0001"


def upgrade() -> None:
    # Not among the feeds, since the first release takes every one of those for Stripe's events.
    op.execute("""
        CREATE TABLE listings (LIKE feeds INCLUDING ALL);
        INSERT INTO listings (id, read_until) SELECT unnest(ARRAY['stripe', 'coinpayments']), min(read_until) FROM feeds;
    """)
