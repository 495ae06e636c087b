"""What `octavo translate` would buy of one book, at which tier and price. Nothing here changes the book."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from octavo.client import Book, Client
from octavo.client.tiers import TierQuote
from octavo.errors import Rejected
from octavo.output import dollars, plain, say


@dataclass(frozen=True)
class Quote:
    price: Decimal
    selection: list[int] | None
    """Set only when the book's selection has to change."""
    tier: str | None
    """Set only when its tier has to."""


def quote(client: Client, book: Book, pages: list[int] | None, tier: str | None) -> Quote:
    """Tells the user too. It is priced here, because a change to a running book would buy pages before they agree."""
    total, selection = book.pages.total, None
    if pages and pages[-1] > total:
        raise Rejected(f"--pages names page {pages[-1]}, and the book has {total}. Nothing was charged.")
    tiers = client.quotes(book.id) if book.tier else []  # a service from before there were tiers names none
    left, price, prices = total - book.pages.translated, book.quote or Decimal(0), {it.name: it.quote for it in tiers}
    if pages or book.pages.excluded:
        selection = pages or list(range(1, total + 1))
        wanted = set(selection)
        due = [page for page in client.pages(book.id) if page.number in wanted and page.state != "translated"]
        left, price = len(due), sum((page.price or Decimal(0) for page in due), Decimal(0))
        prices = {it.name: sum((it.page_price(page.characters) for page in due), Decimal(0)) for it in tiers}
    if new_tier := tier if tier != book.tier else None:
        _require_change(book, new_tier, list(prices), left)
        price = prices[new_tier]
    say(f"{plain(book.title)}: {left} of {total} pages to translate, for {dollars(price)} (book {book.id})")
    if left and len(tiers) > 1:
        _say_tiers(tiers, prices, tier or book.tier)
    if new_tier and book.pages.translated:
        say(
            f"  Its tier has been {plain(book.tier)}, and the {book.pages.translated} page(s) translated so far stay as "
            f"they are. With --new-copy, all of it is translated at {plain(new_tier)}, as a second book."
        )
    return Quote(price, selection, new_tier)


def _require_change(book: Book, tier: str, able: Sequence[str], left: int) -> None:
    if tier not in able:
        choices = f"Choose {' or '.join(able)}" if able else "This service has no tiers: leave out --tier"
        raise Rejected(f"The tier {tier} is not on offer for this book. {choices}. Nothing was charged.")
    if not left:
        raise Rejected(
            f"These pages are translated already, and the book's tier is {book.tier}. Nothing was charged. Leave out "
            f"--tier to fetch them, or add --new-copy to buy a second translation at {tier}."
        )
    if book.active_job:
        raise Rejected(
            f"This book is being translated at {book.tier}. Leave out --tier to go on with that, or run "
            f"`octavo books pause {book.id}` and then this again."
        )


def _say_tiers(tiers: Sequence[TierQuote], prices: dict[str, Decimal], chosen: str | None) -> None:
    names, amounts = max(map(len, prices)), max(len(dollars(price)) for price in prices.values())
    for it in tiers:
        mark, about = "*" if it.name == chosen else " ", it.description or ", ".join(it.steps)
        say(plain(f"  {mark} --tier {it.name:{names}}  {dollars(prices[it.name]):{amounts}}  {about}"))
