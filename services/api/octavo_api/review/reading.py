"""A book as its reviewer reads it: each paragraph with all that was said of it, and how far the review has come."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import TypeVar

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books.schemas import Book
from octavo_api.books.service import OwnBook
from octavo_api.comments import store as comment_store
from octavo_api.comments.schemas import Comment
from octavo_api.pages import service as pages
from octavo_api.pages.domain import doubts
from octavo_api.review import alternatives, approvals
from octavo_api.review.domain.flow import PAGES_AT_ONCE
from octavo_api.review.schemas import Alternative, ChapterProgress, OpenItem, Paragraph, ReviewPage, ReviewProgress
from octavo_api.web.context import Context
from octavo_api.web.problems import not_found
from octavo_api.web.shapes import NUMBER, Listing, Paging, Window
from octavo_database import Transaction
from octavo_segments import plain
from octavo_segments.versions import version

Placed = TypeVar("Placed", Comment, Alternative)


def _by_place(items: Iterable[Placed]) -> dict[tuple[int, int], list[Placed]]:
    found = defaultdict(list)
    for item in items:
        found[item.page, item.segment].append(item)
    return found


def read_pages(tx: Transaction, book: Book, first: int, last: int) -> list[ReviewPage]:
    price = tx.value("SELECT character_price_micros FROM pipeline.books_view WHERE id = %(id)s", id=book.id)
    rows = tx.all(
        """SELECT number, state, flags, source, coalesce(translation, kept) AS translation, hand_segments,
                  (SELECT doubts FROM pipeline.page_reviews_view r WHERE (r.book_id, r.number) = (p.book_id, p.number))
           FROM (SELECT * FROM pipeline.pages_view WHERE book_id = %(id)s AND number BETWEEN %(first)s AND %(last)s) p
                JOIN pipeline.hand_segments_view USING (book_id, number) ORDER BY number""",
        id=book.id,
        first=first,
        last=last,
    )
    approved = approvals.on_pages(tx, book, first, last)
    comments = _by_place(comment_store.on_pages(tx, book, first, last))
    offered = _by_place(alternatives.on_pages(tx, book, first, last))
    found = []
    for row in rows:
        targets = row.translation or [None] * len(row.source)
        doubted = doubts.of_page(row.doubts or (), row.hand_segments)
        paragraphs = [
            Paragraph(
                segment=index,
                source=source,
                translation=target,
                redo_price=math.ceil(len(plain(source)) * price),
                doubts=[doubt for doubt in doubted if doubt.segment == index],
                comments=comments[row.number, index],
                alternatives=offered[row.number, index],
            )
            for index, (source, target) in enumerate(zip(row.source, targets, strict=True))
        ]
        approval = approved.get(row.number)
        found.append(ReviewPage(**row._mapping, version=version(targets), approval=approval, paragraphs=paragraphs))
    return found


@requires(Permission.READ)
async def list_paragraphs(api: Context, actor: Caller, book: OwnBook, number: int) -> Listing[Paragraph]:
    """A page's paragraphs, each with its doubts, comments and alternatives, and the price of its redo."""
    found = await api.run(read_pages, book, number, number) if 0 < number <= book.pages.total else []
    if not found:
        raise not_found("page")
    return Listing(items=found[0].paragraphs, next_cursor=None)


@requires(Permission.READ)
async def read_chapter(api: Context, actor: Caller, book: OwnBook, number: int, window: Paging) -> Listing[ReviewPage]:
    """Its pages with their paragraphs, in reading order, at most 30 at a time."""
    chapters = (await pages.list_chapters(api, actor, book)).items
    if not (chapter := next((it for it in chapters if it.number == number), None)):
        raise not_found("chapter")
    window = Window(window.cursor, min(window.limit, PAGES_AT_ONCE))
    first = max(window.after(NUMBER, (0,))[0] + 1, chapter.first_page)
    found = await api.run(read_pages, book, first, min(first + window.limit, chapter.last_page))
    return window.listing(found, lambda page: page, lambda page: (page.number,))


def _open_items(tx: Transaction, book: Book) -> list[OpenItem]:
    doubted = tx.all(
        """SELECT number, doubts, hand_segments
           FROM pipeline.page_reviews_view JOIN pipeline.hand_segments_view USING (book_id, number)
           WHERE book_id = %(book)s AND json_array_length(doubts) > 0""",
        book=book.id,
    )
    others = tx.all(
        f"""SELECT page, segment, 'comment' FROM comments WHERE book_id = %(book)s AND reply_to IS NULL AND resolved_at IS NULL
            UNION ALL SELECT page, segment, 'alternative' FROM ({alternatives.ALL}) a WHERE state = 'offered'""",
        book=book.id,
    )
    items = [tuple(row) for row in others] + [
        (row.number, doubt.segment, "doubt")
        for row in doubted
        for doubt in doubts.of_page(row.doubts, row.hand_segments)
        if doubt.state == "open"
    ]
    return [OpenItem(page=page, segment=segment, kind=kind) for page, segment, kind in sorted(items)]


@requires(Permission.READ)
async def get_review_progress(api: Context, actor: Caller, book: OwnBook) -> ReviewProgress:
    """How much of the book and of each chapter is approved, and where its open doubts, comments and alternatives are."""

    def read(tx: Transaction) -> ReviewProgress:
        titles = tx.value("SELECT chapters FROM pipeline.details_view WHERE book_id = %(book)s", book=book.id)
        rows = tx.all(
            f"""WITH approved AS MATERIALIZED ({approvals.STANDING})
                SELECT chapter AS number, min(p.number) AS first_page, max(p.number) AS last_page,
                       count(*) FILTER (WHERE state <> 'excluded') AS pages, count(a.page) AS approved,
                       min(p.number) FILTER (WHERE a.page IS NULL AND translation IS NOT NULL) AS next_page
                FROM pipeline.pages_view p LEFT JOIN approved a ON a.page = p.number
                WHERE p.book_id = %(book)s GROUP BY chapter ORDER BY chapter""",
            book=book.id,
        )
        return ReviewProgress(
            pages=sum(row.pages for row in rows),
            approved=sum(row.approved for row in rows),
            next_page=next((row.next_page for row in rows if row.next_page), None),
            chapters=[ChapterProgress(**row._mapping, title=titles[row.number - 1]) for row in rows],
            open=_open_items(tx, book),
        )

    return await api.run(read)
