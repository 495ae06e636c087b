"""A command's attachment, which may be book text, shows only to its receiver and to whoever may read the outbox itself."""

from alembic import op

revision = "messaging_attachments"
down_revision = "messaging_0001"


def upgrade() -> None:
    op.execute("""
        CREATE OR REPLACE VIEW pending_commands_view AS
            SELECT id, key,
                   CASE WHEN current_user = 'octavo_' || receiver OR has_table_privilege('outbox'::regclass, 'SELECT')
                        THEN attachment END AS attachment,
                   created_at
            FROM outbox WHERE receiver IS NOT NULL
    """)
