"""The figures' cost is what the pipeline counted for each call. One GPU price still covers the work that it did not count."""

from alembic import op

revision = "analytics_costs"
down_revision = "analytics_0001"


def upgrade() -> None:
    # A release without tiers reports its time in events only. On the day of an upgrade or a rollback both releases
    # work, so the price is for the time that no counted call explains. From the day after an upgrade it is zero.
    op.execute("""
        CREATE OR REPLACE VIEW figures_view AS
            SELECT day, workspace_id, nullif(source_language, '') AS source_language,
                   nullif(target_language, '') AS target_language, sum(pages)::bigint AS pages,
                   sum(characters)::bigint AS characters, sum(revenue_micros)::bigint AS revenue_micros,
                   greatest(sum(gpu_milliseconds), sum(call_milliseconds))::bigint AS gpu_milliseconds,
                   round(sum(call_micros) + greatest(sum(gpu_milliseconds - call_milliseconds), 0) / 3600000.0 * coalesce(
                       (SELECT hour_micros FROM gpu_prices WHERE since <= day ORDER BY since DESC LIMIT 1), 0
                   ))::bigint AS gpu_cost_micros,
                   sum(failed_attempts)::bigint AS failed_attempts, sum(failed_pages)::bigint AS failed_pages,
                   sum(completed_books)::bigint AS completed_books, sum(failed_books)::bigint AS failed_books,
                   sum(rejected_books)::bigint AS rejected_books, sum(finish_milliseconds)::bigint AS finish_milliseconds,
                   sum(paid_micros)::bigint AS paid_micros, sum(refunded_micros)::bigint AS refunded_micros,
                   sum(granted_micros)::bigint AS granted_micros
            FROM (SELECT *, 0::bigint AS call_milliseconds, 0::numeric AS call_micros FROM figures
                  UNION ALL
                  SELECT day, workspace_id, coalesce(source_language, ''), coalesce(target_language, ''),
                         0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, milliseconds, cost_micros
                  FROM pipeline.usage_view) parts
            GROUP BY day, workspace_id, parts.source_language, parts.target_language;
    """)
