"""Keeps the first release's replicas from removing a file that other books still use."""

from alembic import op

revision = "pipeline_shared_files"
down_revision = "pipeline_0001"


def upgrade() -> None:
    # They lease any purge that is due. Later ones leave these rows out by themselves.
    op.execute("""
        CREATE FUNCTION unless_shared() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF EXISTS (SELECT FROM api.files_view WHERE file_id = NEW.id) THEN RETURN NULL; END IF;
            RETURN NEW;
        END $$;
        CREATE TRIGGER unless_shared BEFORE UPDATE ON purges FOR EACH ROW EXECUTE FUNCTION unless_shared();
    """)
