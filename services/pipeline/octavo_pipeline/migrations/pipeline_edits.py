"""Which paragraphs a person wrote, and a page's earlier translations, against which a late edit is merged."""

from alembic import op

revision = "pipeline_edits"
down_revision = "pipeline_0001"


def upgrade() -> None:
    op.execute("""
        -- Both hold indexes into the page's segments, from 0.
        ALTER TABLE sources ADD kept_hand_segments int[];
        ALTER TABLE translations ADD hand_segments int[], ADD correction_id uuid;

        -- A list counts only while it is that of the page's present correction. A release that keeps no lists may have
        -- written the page since, and then every paragraph counts as a person's.
        CREATE VIEW hand_segments_view AS
            SELECT p.book_id, p.number,
                   CASE WHEN NOT p.by_hand THEN '{}'
                        WHEN p.correction_id = t.correction_id THEN t.hand_segments
                        WHEN p.correction_id IS NULL AND s.kept_hand_segments IS NOT NULL THEN s.kept_hand_segments
                        ELSE ARRAY(SELECT i FROM generate_series(0, json_array_length(s.segments) - 1) i
                                   WHERE p.correction_id IS NOT NULL OR s.kept IS NULL OR s.kept ->> i IS NOT NULL)
                   END AS hand_segments
            FROM pages p LEFT JOIN sources s USING (book_id, number) LEFT JOIN translations t USING (book_id, number);

        -- The release before this one forgot a kept correction once the rest of its page was translated.
        UPDATE pages p SET by_hand = true FROM sources s
        WHERE (s.book_id, s.number) = (p.book_id, p.number) AND s.kept_by_hand AND s.kept IS NOT NULL AND NOT p.by_hand;

        CREATE TABLE earlier_translations (
            book_id uuid,
            number int,
            position bigint GENERATED ALWAYS AS IDENTITY,
            segments json NOT NULL,
            replaced_at timestamptz NOT NULL DEFAULT now(),
            PRIMARY KEY (book_id, number, position),
            FOREIGN KEY (book_id, number) REFERENCES translations ON DELETE CASCADE
        );
        CREATE VIEW earlier_translations_view AS
            SELECT book_id, number, position, segments, replaced_at FROM earlier_translations;

        -- A trigger, so that no writer can forget. It keeps a page's last 50.
        CREATE FUNCTION keep_earlier_translation() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
            BEGIN
                INSERT INTO earlier_translations (book_id, number, segments) VALUES (OLD.book_id, OLD.number, OLD.segments);
                DELETE FROM earlier_translations WHERE (book_id, number) = (OLD.book_id, OLD.number) AND position <= (
                    SELECT position FROM earlier_translations WHERE (book_id, number) = (OLD.book_id, OLD.number)
                    ORDER BY position DESC OFFSET 50 LIMIT 1);
                RETURN NULL;
            END $$;
        CREATE TRIGGER keep_earlier_translation AFTER UPDATE OF segments ON translations FOR EACH ROW
            WHEN (OLD.segments::text <> NEW.segments::text) EXECUTE FUNCTION keep_earlier_translation();
    """)
