"""What each kind of notification says to a person."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from octavo_notifier.domain.notifications import Kind
from octavo_payments.money import micros, usd
from octavo_payments.wording import auto_top_up_stopped, not_credited

_TITLE_CHARACTERS = 120
_SUMMARY_LINES = 30


@dataclass(frozen=True, slots=True)
class Letter:
    """All of it is plain text."""

    subject: str
    body: str
    action: str
    link: str


_BOOK, _WALLET = "/books/{book_id}", "/wallet"
_WORDING = {
    Kind.BOOK_COMPLETE: Letter(
        "{book} is translated",
        "The translation is ready. Its {pages} page(s) cost {charged}.",
        "Download it",
        _BOOK,
    ),
    Kind.BOOK_FAILED: Letter(
        "{book} needs your attention",
        "{failed_pages} page(s) could not be translated, and cost nothing. You can try them again, write them yourself or "
        "leave them out. The rest can be downloaded now.",
        "Open the book",
        _BOOK,
    ),
    Kind.BOOK_REJECTED: Letter(
        "{book} cannot be translated", "We could not use the file. Nothing was charged.", "See why", _BOOK
    ),
    Kind.BOOK_CANCELLED: Letter(
        "{book} is cancelled", "You paid only for the pages delivered, and can download those.", "Open the book", _BOOK
    ),
    Kind.BATCH_FINISHED: Letter(
        "{book} has finished a batch", "Read what is done, and start the next when you like.", "Open the book", _BOOK
    ),
    Kind.NOTES_READY: Letter(
        "{book} is waiting for you to approve its notes",
        "It has been read for its people, terms and forms of address. Correct what is wrong, and approve them. Until "
        "then no page is translated, and its credit stays reserved.",
        "See the notes",
        _BOOK,
    ),
    Kind.COMMENT_ADDED: Letter(
        "{book} has a new comment",
        "Somebody has commented on a paragraph of page {page}.",
        "Read the comment",
        _BOOK + "/review?page={page}&segment={segment}",
    ),
    Kind.NEEDS_CREDIT: Letter(
        "{book} is waiting for credit",
        "Your available credit does not cover its next page. It goes on by itself when you top up, or when another book "
        "frees some.",
        "Open the book",
        _BOOK,
    ),
    Kind.NEEDS_CAPACITY: Letter(
        "{book} is taking longer than usual",
        "No GPU is free just now. The book goes on by itself when one is, and waiting costs nothing.",
        "Follow its progress",
        _BOOK,
    ),
    Kind.BOOK_EXPIRING: Letter(
        "{book} will soon be deleted",
        "It is kept until {expires_at:.10}. Download it before then.",
        "Download it",
        _BOOK,
    ),
    Kind.TOP_UP_CONFIRMED: Letter(
        "{amount} was added to your wallet",
        "Thank you. Any book that was waiting for this credit goes on by itself.",
        "See it, with its invoice",
        _WALLET + "/top-ups/{top_up_id}",
    ),
    Kind.TOP_UP_IN_REVIEW: Letter(
        "We are checking your top-up of {amount}",
        "The payment provider has not given us a clear answer, so a person will look at it. If you paid, do not pay again.",
        "See your wallet",
        _WALLET,
    ),
    Kind.TOP_UP_FAILED: Letter(
        "Your top-up of {amount} did not go through", "No money was taken.", "Try again", _WALLET
    ),
    Kind.TOP_UP_NOT_CREDITED: Letter(
        "Your top-up of {amount} was not credited", "{not_credited}", "See your wallet", _WALLET
    ),
    Kind.AUTO_TOP_UP_STOPPED: Letter(
        "Your automatic top-up of {amount} has stopped", "{why}", "See your wallet", _WALLET
    ),
    Kind.REFUND_SUCCEEDED: Letter(
        "{amount} is on its way back to you",
        "Your bank may take a few days to show it.",
        "See your wallet",
        _WALLET,
    ),
    Kind.REFUND_FAILED: Letter(
        "Your refund of {amount} did not go through",
        "The credit is back in your wallet.",
        "See your wallet",
        _WALLET,
    ),
    Kind.PAYMENT_REVERSED: Letter(
        "{amount} was taken from your wallet",
        "The payment that bought this credit was refunded or disputed at its provider.",
        "See your wallet",
        _WALLET,
    ),
    Kind.PAYMENT_RESTORED: Letter(
        "{amount} is back in your wallet",
        "A refund or dispute of your payment was undone.",
        "See your wallet",
        _WALLET,
    ),
    Kind.TEST: Letter("A test from {shop}", "Notifications reach you here.", "See your inbox", "/notifications"),
    Kind.FINDING: Letter(
        "{shop} needs you: {check}",
        "{summary}\n\n{remedy}\n\nSubject: {subject}",
        "See all open findings",
        "/operator",
    ),
}


def one_line(title: str) -> str:
    """With nothing left that could end a header, or that a mail program would decode or hide."""
    visible = "".join(c if c.isprintable() or c in "\u200c\u200d" else " " for c in title)  # Persian needs the joiners
    text = " ".join(visible.split()).replace("=?", "= ?")
    return text if len(text) <= _TITLE_CHARACTERS else f"{text[: _TITLE_CHARACTERS - 1]}…"


def letter(
    kind: Kind,
    data: Mapping[str, object],
    book_id: str | None,
    title: str | None,
    public_url: str,
    support_email: str | None = None,
    shop: str = "Octavo",
) -> Letter:
    named = one_line(title or "")
    values = {**data, "book": f"“{named}”" if named else "Your book", "book_id": book_id, "shop": shop}
    for money in {"amount", "charged"} & data.keys():
        values[money] = usd(micros(Decimal(str(data[money]))))
    if kind is Kind.TOP_UP_NOT_CREDITED:
        values["not_credited"] = not_credited(str(data["top_up_id"]), support_email)
    if kind is Kind.AUTO_TOP_UP_STOPPED:
        values["why"] = auto_top_up_stopped(str(data["reason"]))
    it = _WORDING[kind]
    link = public_url.rstrip("/") + it.link.format_map(values)
    return Letter(it.subject.format_map(values), it.body.format_map(values), it.action, link)


def summary(letters: Sequence[tuple[Letter, int]], public_url: str, shop: str = "Octavo") -> Letter:
    """Each letter comes with the number of times that it was told."""
    lines = [it.subject + (f" ({times:,} times)" if times > 1 else "") for it, times in letters[-_SUMMARY_LINES:]]
    earlier = ["These are the latest. Your inbox has them all."] * (len(letters) > _SUMMARY_LINES)
    subject = f"{sum(times for _, times in letters):,} more notifications from {shop}"
    return Letter(subject, "\n\n".join(lines + earlier), "See your inbox", f"{public_url.rstrip('/')}/notifications")


# Anybody can have these sent to anybody, so they hold no word of the sender's.
_LINKS = {
    "sign_in": ("Sign in to {shop}", "", "Sign in"),
    "confirm_mail": (
        "Confirm your address for {shop}",
        "Somebody asked for {shop}'s notifications to be sent to this address. None is sent until you confirm. ",
        "Confirm this address",
    ),
    "confirm_sign_in": (
        "Confirm your new sign-in address for {shop}",
        "Somebody asked for this address to sign in to their {shop} workspace. ",
        "Confirm this address",
    ),
    "invitation": (
        "You are invited to a workspace on {shop}",
        "Somebody has invited you to work on their book translations. The link shows who, and in which role. ",
        "See the invitation",
    ),
    "leave_sign_in": (
        "Confirm that your {shop} sign-in address should change",
        "Somebody with access to your workspace asked for another address to sign in to it, in place of this one. "
        "Nothing changes unless you confirm. If it was not you, look at your API keys in Settings. ",
        "See the new address",
    ),
}


def sign_in(link: str, seconds: float, purpose: str = "sign_in", shop: str = "Octavo") -> Letter:
    subject, why, action = (text.format(shop=shop) for text in _LINKS[purpose])
    lasts = f"{round(seconds / 3600)} hours" if seconds >= 7200 else f"{max(1, round(seconds / 60))} minute(s)"
    lasts = f"{round(seconds / 86_400)} days" if seconds >= 3 * 86_400 else lasts
    return Letter(
        subject, f"{why}This link works for {lasts}. If you did not ask for it, ignore this mail.", action, link
    )
