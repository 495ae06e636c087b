"""One workspace cannot hold up another."""

from octavo_pipeline.costs import LONG_BOOK_PAGES


def test_a_long_books_command_holds_up_no_other_workspace(stack, customer):
    chapters = "".join(f"# Chapter {number}\n\nThe tide came in.\n\n" for number in range(LONG_BOOK_PAGES))
    long, other = customer.upload(chapters.encode(), "long.md"), stack.customer()
    waiting = "SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND application_name = 'octavo-pipeline'"
    # Whichever of the two replicas has the long book, some of these are likely to share its consumer.
    books = [other.book(pages=1) for _ in range(4)]

    with stack.connect() as connection, connection.transaction():  # it stands for a decision that takes long
        connection.execute("SELECT FROM pipeline.books WHERE id = %s FOR UPDATE", [long.id])
        assert customer.http.put(f"{long.path}/selection", json={"pages": [1]}).status_code == 202
        assert stack.sql(waiting)
        for book in books:
            book.translate()

    long.wait_for(excluded=LONG_BOOK_PAGES - 1)
