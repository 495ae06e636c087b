"""Comments on paragraphs."""

from datetime import datetime
from urllib.parse import quote

from octavo.client.editing import Editing, book_path
from octavo.client.models import Resource


class Reply(Resource):
    id: str
    author: str
    text: str
    time: datetime


class Comment(Reply):
    page: int
    segment: int
    state: str
    resolved_by: str | None
    replies: list[Reply]


def _path(book_id: str, comment_id: str) -> str:
    return f"{book_path(book_id)}/comments/{quote(comment_id, safe='')}"


class Comments(Editing):
    def comments(self, book_id: str, *, page: int | None = None, state: str | None = None) -> list[Comment]:
        """Oldest first. `state` is `open` or `resolved`."""
        path = f"{book_path(book_id)}{'' if page is None else f'/pages/{page}'}/comments"
        return [Comment(**it) for it in self.items(path, {"state": state})]

    def comment(self, book_id: str, page: int, segment: int, text: str) -> Comment:
        """`segment` is the paragraph's index on its page, from 0."""
        body = {"segment": segment, "text": text}
        return Comment(**self.until_done("POST", f"{book_path(book_id)}/pages/{page}/comments", json=body))

    def reply(self, book_id: str, comment_id: str, text: str) -> Comment:
        """Gives the comment with all its replies. One that was resolved is open again."""
        return Comment(**self.until_done("POST", f"{_path(book_id, comment_id)}/replies", json={"text": text}))

    def resolve_comment(self, book_id: str, comment_id: str, *, resolved: bool = True) -> Comment:
        return Comment(**self.request("PUT", _path(book_id, comment_id), json={"resolved": resolved}))

    def delete_comment(self, book_id: str, comment_id: str) -> None:
        """A reply, or a comment with its replies."""
        self.request("DELETE", _path(book_id, comment_id))
