"""Workspaces, their keys, and what the API must remember of their requests."""

from alembic import op

revision = "api_0001"
down_revision = None


def upgrade() -> None:
    op.execute("""
        CREATE TABLE workspaces (id uuid PRIMARY KEY, name text NOT NULL, created_at timestamptz NOT NULL DEFAULT now());
        CREATE INDEX ON workspaces (created_at, id);

        CREATE TABLE api_keys (
            id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
            workspace_id uuid NOT NULL REFERENCES workspaces,
            digest bytea NOT NULL UNIQUE,
            hint text NOT NULL,
            name text NOT NULL,
            created_at timestamptz NOT NULL DEFAULT now(),
            last_used_at timestamptz,
            expires_at timestamptz
        );
        CREATE INDEX ON api_keys (workspace_id, created_at, id);

        CREATE TABLE owners (email text PRIMARY KEY, workspace_id uuid NOT NULL UNIQUE REFERENCES workspaces);

        -- Sign-in links and the console's sessions. Each stands for an address, a key or the operator's key.
        CREATE TABLE passes (
            digest bytea PRIMARY KEY,
            kind text NOT NULL CHECK (kind IN ('link', 'session')),
            email text,
            key_id uuid REFERENCES api_keys ON DELETE CASCADE,
            operator text,
            expires_at timestamptz NOT NULL,
            CHECK (num_nonnulls(email, key_id, operator) = 1)
        );
        CREATE INDEX ON passes (key_id);
        CREATE INDEX ON passes (expires_at);

        -- Leaky buckets, each empty again at `empty_at`. A crash forgets them, which only forgives.
        CREATE UNLOGGED TABLE buckets (name text PRIMARY KEY, empty_at timestamptz NOT NULL);

        -- A book is visible while it has a row here, even before the pipeline has heard of it.
        CREATE TABLE uploads (
            id uuid PRIMARY KEY,
            workspace_id uuid NOT NULL REFERENCES workspaces,
            file_name text NOT NULL,
            source_language text,
            target_language text NOT NULL,
            created_at timestamptz NOT NULL DEFAULT now()
        );
        CREATE INDEX ON uploads (workspace_id, created_at, id);

        CREATE TABLE upload_claims (
            workspace_id uuid,
            fingerprint bytea,
            book_id uuid NOT NULL REFERENCES uploads ON DELETE CASCADE,
            PRIMARY KEY (workspace_id, fingerprint)
        );
        CREATE INDEX ON upload_claims (book_id);

        -- Files on their way into the blob store.
        CREATE TABLE stagings (id uuid PRIMARY KEY, due_at timestamptz, lease_id uuid);

        -- Of a book, or with no book_id of a whole workspace. The glossary is keyed by target language.
        CREATE TABLE guides (
            id uuid PRIMARY KEY,
            book_id uuid UNIQUE REFERENCES uploads ON DELETE CASCADE,
            glossary jsonb NOT NULL DEFAULT '{}',
            style text,
            formality text
        );

        CREATE TABLE requests (
            caller text,
            key text,
            fingerprint bytea NOT NULL,
            id uuid NOT NULL,
            busy_until timestamptz,
            expires_at timestamptz,
            PRIMARY KEY (caller, key)
        );
        CREATE INDEX ON requests (expires_at) WHERE expires_at IS NOT NULL;

        CREATE VIEW workspaces_view AS SELECT id, name, created_at FROM workspaces;
        CREATE VIEW uploads_view AS SELECT id, workspace_id, created_at FROM uploads;
        CREATE VIEW guides_view AS SELECT id, glossary, style, formality FROM guides;
    """)
