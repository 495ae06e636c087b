"""Versions over HTTP: `ETag`, `If-Match`, and the 412 that shows a conflict."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from fastapi import Depends, Header, Response

from octavo_api.web.problems import Conflict, Problem

_IF_MATCH = Header(
    alias="If-Match",
    max_length=1000,
    description="The `ETag` of what you edited. Changes made since are then merged with yours, or conflict.",
)


async def _seen(header: Annotated[str | None, _IF_MATCH] = None) -> str | None:
    if header is None or header.strip() == "*":
        return None
    # A proxy that compresses an answer marks its ETag as weak, and the version is still the same.
    return header.split(",")[0].strip().removeprefix("W/").strip('"')


IfMatch = Annotated[str | None, Depends(_seen)]
"""The version that the caller edited, or None if they mean to overwrite whatever is there."""


def tag(response: Response, version: str) -> None:
    response.headers["ETag"] = f'"{version}"'


class EditConflict(Problem):
    """Nothing was stored. `merged` has the caller's changes and all others that do not meet them."""

    def __init__(
        self, what: str, conflicts: Sequence[Conflict], merged: Sequence[Any] | Mapping[str, Any], version: str
    ):
        detail = (
            f"{what} has changed since you read it, and {len(conflicts):,} of your changes would overwrite that. "
            "Nothing was saved. Compare the two texts, then save again against the new version."
        )
        super().__init__(412, "edit_conflict", detail, {"ETag": f'"{version}"'})
        self.conflicts, self.merged, self.version = conflicts, merged, version
        self.members = {"conflicts": conflicts, "merged": merged, "version": version}
