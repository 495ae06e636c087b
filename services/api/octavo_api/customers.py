"""Who a workspace is, for the operator."""

from collections.abc import Iterable

from pydantic import Field

from octavo_api.shapes import Resource
from octavo_database import Row, Transaction

CUSTOMERS = """(SELECT w.id AS workspace_id, w.name AS workspace_name, coalesce(o.email, m.address) AS workspace_email
                FROM workspaces w LEFT JOIN owners o ON o.workspace_id = w.id
                LEFT JOIN mail_settings m ON m.workspace_id = w.id) customers"""


class OfCustomer(Resource):
    workspace_id: str
    workspace_name: str | None = Field(examples=["Harbour Press"])
    workspace_email: str | None = Field(examples=["editor@example.com"])
    """The address that signs in, or else the one that gets its mail."""


def by_id(tx: Transaction, workspace_ids: Iterable[str | None]) -> dict[str, Row]:
    query = f"SELECT * FROM {CUSTOMERS} WHERE workspace_id = ANY(%(ids)s::uuid[])"
    return {row.workspace_id: row for row in tx.all(query, ids=list(workspace_ids))}
