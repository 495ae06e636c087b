"""`octavo comments`"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from octavo.commands.calls import JSON, REPEAT, Call, group, option
from octavo.output import plain, say, show

if TYPE_CHECKING:
    from octavo.client.comments import Comment

_COMMENT = "/v1/books/{book}/comments/{comment}"
_TEXT = option("--text", "What you have to say.", required=True)


def thread(comment: "Comment") -> Iterator[str]:
    yield f"{plain(comment.author)}: {plain(comment.text)}"
    yield from (f"  {plain(it.author)}: {plain(it.text)}" for it in comment.replies)


@click.command("list")
@click.argument("book")
@click.option("--page", type=int, help="Only this page's.")
@click.option("--state", type=click.Choice(["open", "resolved"]), help="Only those in this state.")
@JSON
def list_comments(book: str, page: int | None, state: str | None, as_json: bool) -> None:
    """A book's comments with their replies, oldest first."""
    from octavo.client import Client

    with Client() as client:
        found = client.comments(book, page=page, state=state)
    if as_json:
        show({"items": [it.model_dump(mode="json") for it in found]}, as_json=True)
    elif not found:
        say("There are none.")
    for it in () if as_json else found:
        click.echo("\n  ".join([f"{it.id}  page {it.page}, segment {it.segment}, {it.state}", *thread(it)]))


def _resolving(name: str, help: str, *, resolved: bool) -> Call:
    return Call(name, f"PUT {_COMMENT}", help, option("--resolved", "", type=bool, default=resolved, hidden=True))


comments = group(
    "comments",
    "Comment on a book's paragraphs.",
    [
        list_comments,
        Call(
            "add",
            "POST /v1/books/{book}/pages/{page}/comments",
            "Comment on a paragraph.",
            option("--segment", "The paragraph's index on its page, from 0.", type=int, required=True),
            _TEXT,
            REPEAT,
        ),
        Call("reply", f"POST {_COMMENT}/replies", "Answer a comment.", _TEXT, REPEAT),
        _resolving("resolve", "Mark a comment as resolved.", resolved=True),
        _resolving("reopen", "Mark it as open again.", resolved=False),
        Call("delete", f"DELETE {_COMMENT}", "Delete a reply, or a comment with its replies.", ask="Delete it?"),
    ],
)
