"""Which work on a page has been sent the book's notes, so that the API can tell what a later change to them missed."""

from alembic import op

revision = "pipeline_page_turns"
down_revision = "pipeline_reports"


def upgrade() -> None:
    op.execute("""
        -- A page that only a person wrote has the turn 0. A draft that a pause left behind goes on in the next turn.
        CREATE VIEW page_turns_view AS
            SELECT book_id, number, text.turn AS text_turn,
                   CASE WHEN correction_id IS NOT NULL THEN edited_at END AS corrected_at,
                   CASE WHEN p.state = 'translated' THEN text.turn
                        WHEN EXISTS (SELECT FROM drafts d WHERE (d.book_id, d.number) = (p.book_id, p.number)
                                                            AND d.turn > coalesce(p.text_turn, 0))
                          OR EXISTS (SELECT FROM dispatches d WHERE (d.book_id, d.page, d.turn) = (p.book_id, p.number, p.turn)
                                                                AND step = 'translate' AND state <> 'waiting' AND NOT withdrawn)
                        THEN p.turn + (NOT dispatched)::int
                        ELSE text.turn END AS begun_turn
            FROM pages p, LATERAL (SELECT coalesce(p.text_turn, CASE WHEN correction_id IS NOT NULL THEN 0 END) AS turn) text;
    """)
