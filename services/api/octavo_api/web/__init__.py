"""What every route needs, and nothing about books: errors, paging, limits, idempotency."""
