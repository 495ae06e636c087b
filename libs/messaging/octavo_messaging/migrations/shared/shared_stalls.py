"""The loops that each replica of a service reports as stalled."""

from alembic import op

revision = "shared_stalls"
down_revision = "shared_0001"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE stalls (
            replica uuid,
            loop text,
            service text NOT NULL,
            host text NOT NULL,
            since timestamptz NOT NULL,
            valid_until timestamptz NOT NULL,
            PRIMARY KEY (replica, loop)
        )
    """)
