"""What the routes of a whole workspace take and give."""

from datetime import datetime

from pydantic import Field

from octavo_api.web.shapes import Body, Money, Resource


class Workspace(Resource):
    id: str
    name: str
    created_at: datetime
    suspension: str | None = Field(examples=[None])
    """Why the operator has suspended it. Its books can then be read, and nothing can be changed."""


class Erasure(Resource):
    """What erasing the workspace does. Pages that are delivered meanwhile are still charged."""

    id: str
    books: int = Field(examples=[3])
    balance: Money
    refunded: Money
    """Goes back to the cards that paid, with its tax."""
    lapses: Money
    """Granted credit, and parts of a cent."""
    not_refundable: Money
    """Paid in coins, which only the operator can return."""
    message: str = Field(examples=["Its 3 books are deleted for good. 8.20 USD goes back to your card."])


class Confirmation(Body):
    confirm: str = Field(max_length=100, examples=["3f2b8c1e-7a54-4d09-9c6e-52d1b0a7e4f8"])
    """The workspace's ID."""
