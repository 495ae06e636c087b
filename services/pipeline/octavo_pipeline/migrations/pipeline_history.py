"""Who wrote each translation of a page and when, and what each replacement skipped."""

from alembic import op

revision = "pipeline_history"
down_revision = "pipeline_typesettings"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE translations
            ADD change_id uuid, ADD author text, ADD cause text NOT NULL DEFAULT 'translation', ADD written_at timestamptz;
        ALTER TABLE translations ALTER written_at SET DEFAULT clock_timestamp();
        ALTER TABLE earlier_translations
            ADD author text, ADD cause text NOT NULL DEFAULT 'translation', ADD written_at timestamptz;
        UPDATE translations t SET cause = 'correction', written_at = p.edited_at FROM pages p
        WHERE (p.book_id, p.number) = (t.book_id, t.number) AND p.correction_id IS NOT NULL AND p.by_hand;

        -- A writer that names an author or a cause gives a new change_id too. Any other stores an engine's work.
        CREATE FUNCTION stamp_translation() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
            BEGIN
                IF OLD.segments::text = NEW.segments::text THEN
                    NEW.author := OLD.author;
                    NEW.cause := OLD.cause;
                    RETURN NEW;
                END IF;
                IF NEW.change_id IS NOT DISTINCT FROM OLD.change_id THEN
                    NEW.author := NULL;
                    NEW.cause := 'translation';
                END IF;
                NEW.written_at := clock_timestamp();
                RETURN NEW;
            END $$;
        CREATE TRIGGER stamp_translation BEFORE UPDATE OF segments ON translations FOR EACH ROW
            EXECUTE FUNCTION stamp_translation();

        CREATE OR REPLACE FUNCTION keep_earlier_translation() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
            BEGIN
                INSERT INTO earlier_translations (book_id, number, segments, author, cause, written_at)
                VALUES (OLD.book_id, OLD.number, OLD.segments, OLD.author, OLD.cause, OLD.written_at);
                DELETE FROM earlier_translations WHERE (book_id, number) = (OLD.book_id, OLD.number) AND position <= (
                    SELECT position FROM earlier_translations WHERE (book_id, number) = (OLD.book_id, OLD.number)
                    ORDER BY position DESC OFFSET 50 LIMIT 1);
                RETURN NULL;
            END $$;

        -- The present translation has no position.
        CREATE VIEW page_history_view AS
            SELECT book_id, number, NULL::bigint AS position, segments, author, cause, written_at FROM translations
            UNION ALL SELECT book_id, number, position, segments, author, cause, written_at FROM earlier_translations;

        CREATE TABLE replacements (
            book_id uuid REFERENCES details ON DELETE CASCADE,
            id uuid,  -- the command's
            skipped json NOT NULL,  -- the page and index of each paragraph that had changed
            PRIMARY KEY (book_id, id)
        );
        CREATE VIEW replacements_view AS SELECT book_id, id, skipped FROM replacements;
    """)
