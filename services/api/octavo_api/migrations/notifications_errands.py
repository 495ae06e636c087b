"""An errand's data, which may be a sign-in link, shows only to its service and to whoever may read the table itself."""

from alembic import op

revision = "notifications_errands"
down_revision = "notifications_0001"


def upgrade() -> None:
    op.execute("""
        CREATE OR REPLACE VIEW errands_view AS
            SELECT id, service, kind,
                   CASE WHEN current_user = 'octavo_' || service OR has_table_privilege('errands'::regclass, 'SELECT')
                        THEN data END AS data,
                   created_at
            FROM errands WHERE expires_at > now()
    """)
