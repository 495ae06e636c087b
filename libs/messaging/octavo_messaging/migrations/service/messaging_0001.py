"""The messaging tables, which each service has in its own schema."""

from alembic import op

revision = "messaging_0001"
down_revision = None


def upgrade() -> None:
    op.execute("""
        CREATE TABLE outbox (
            position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            id uuid NOT NULL,
            topic text NOT NULL,
            key text NOT NULL,
            value bytea NOT NULL,
            headers text NOT NULL,
            receiver text,  -- of a command, which stays here until that service has answered it
            attachment jsonb,
            created_at timestamptz NOT NULL DEFAULT now(),
            sent_at timestamptz,
            sends int NOT NULL DEFAULT 0
        ) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000);
        CREATE INDEX ON outbox (position) WHERE sent_at IS NULL;
        CREATE UNIQUE INDEX ON outbox (id) WHERE receiver IS NOT NULL;

        CREATE TABLE inbox (
            id uuid PRIMARY KEY,
            key uuid NOT NULL,
            kept boolean NOT NULL,
            refusal text,
            detail text,
            time timestamptz NOT NULL DEFAULT now()
        );
        CREATE INDEX ON inbox (time) WHERE NOT kept;

        CREATE TABLE streams (
            key uuid PRIMARY KEY,
            sequence bigint NOT NULL,
            changed_at timestamptz NOT NULL DEFAULT now()
        );
        CREATE INDEX ON streams (changed_at);

        CREATE TABLE events (
            key uuid NOT NULL,
            sequence bigint NOT NULL,
            id uuid NOT NULL,
            workspace_id uuid NOT NULL,
            type text NOT NULL,
            time timestamptz NOT NULL,
            data jsonb NOT NULL,
            trace text,
            PRIMARY KEY (key, sequence)
        );

        CREATE TABLE cursors (topic text, key uuid, sequence bigint NOT NULL, PRIMARY KEY (topic, key)) WITH (fillfactor = 70);

        CREATE VIEW pending_commands_view AS SELECT id, key, attachment, created_at FROM outbox WHERE receiver IS NOT NULL;
        CREATE VIEW outcomes_view AS SELECT id, key, refusal, detail, time FROM inbox;
        CREATE VIEW streams_view AS SELECT key, sequence, changed_at FROM streams;
        CREATE VIEW events_view AS SELECT key, sequence, id, workspace_id, type, time, data, trace FROM events;
        CREATE VIEW cursors_view AS SELECT topic, key, sequence FROM cursors;

        CREATE FUNCTION wake_relay() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN PERFORM pg_notify(TG_TABLE_SCHEMA || '_outbox', ''); RETURN NULL; END $$;
        CREATE TRIGGER wake_relay AFTER INSERT ON outbox EXECUTE FUNCTION wake_relay();

        -- The channel "changes" names each key that has new events, or an answer to a user's command.
        CREATE FUNCTION announce_key() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN PERFORM pg_notify('changes', NEW.key::text); RETURN NULL; END $$;
        CREATE TRIGGER announce_key AFTER INSERT OR UPDATE ON streams FOR EACH ROW EXECUTE FUNCTION announce_key();
        CREATE TRIGGER announce_key AFTER INSERT ON inbox FOR EACH ROW WHEN (NEW.kept) EXECUTE FUNCTION announce_key();
    """)
