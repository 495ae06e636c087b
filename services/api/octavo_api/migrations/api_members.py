"""People and keys with roles, and the log of what they did. Whoever and whatever had access becomes an owner."""

from alembic import op

revision = "api_members"
down_revision = "api_link_destinations"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE owners RENAME TO members;
        -- Here and on a key, no list of books means all of them. `invited_until` is cleared when the person joins.
        ALTER TABLE members DROP CONSTRAINT owners_pkey, DROP CONSTRAINT owners_workspace_id_key,
            ADD id uuid PRIMARY KEY DEFAULT gen_random_uuid(), ADD UNIQUE (workspace_id, email),
            ADD role text NOT NULL DEFAULT 'owner', ADD book_ids text[],
            ADD invitation bytea UNIQUE, ADD invited_until timestamptz,
            ADD created_at timestamptz NOT NULL DEFAULT now(), ADD chosen_at timestamptz NOT NULL DEFAULT now();
        CREATE INDEX ON members (email);
        -- The first release reads and writes this too. It knows no roles, so it must see nobody else.
        CREATE VIEW owners AS
            SELECT email, workspace_id FROM members WHERE role = 'owner' AND book_ids IS NULL AND invited_until IS NULL;

        ALTER TABLE api_keys ADD role text NOT NULL DEFAULT 'owner', ADD book_ids text[],
            ADD member_id uuid REFERENCES members ON DELETE CASCADE;
        CREATE INDEX ON api_keys (member_id);
        ALTER TABLE passes ADD member_id uuid REFERENCES members ON DELETE CASCADE;
        CREATE INDEX ON passes (member_id);
        UPDATE passes p SET member_id = m.id FROM members m WHERE m.email = p.email AND p.kind = 'session';

        CREATE TABLE activity (
            id uuid PRIMARY KEY,
            workspace_id uuid NOT NULL,
            created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
            actor text NOT NULL,
            action text NOT NULL,
            subject text,
            book_id uuid,
            amount_micros bigint
        );
        CREATE INDEX ON activity (workspace_id, created_at, id);
    """)
