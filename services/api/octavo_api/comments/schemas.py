"""What the routes of comments take and give."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StrictBool, StrictInt

from octavo_api.comments.domain import limits
from octavo_api.web.shapes import Body, Resource, Text

CommentState = Literal["open", "resolved"]
Author = Annotated[str, Field(examples=["editor@example.com"])]


def _written(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text.replace("\r\n", "\n").strip()


class NewReply(Body):
    text: Annotated[Text, Field(max_length=limits.CHARACTERS, examples=["Too formal?"]), AfterValidator(_written)]


class NewComment(NewReply):
    segment: StrictInt = Field(ge=0, examples=[0])
    """The paragraph's index on its page, from 0."""


class Resolution(Body):
    resolved: StrictBool = Field(examples=[True])


class Reply(Resource):
    id: str
    author: Author
    author_id: str = Field(exclude=True)
    text: str = Field(examples=["Too formal?"])
    time: datetime


class Comment(Reply):
    page: int
    segment: int
    """The paragraph's index on its page, from 0."""
    state: CommentState
    resolved_by: Author | None
    replies: list[Reply]
    """Oldest first."""
