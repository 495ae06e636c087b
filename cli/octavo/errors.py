"""Failures whose message is meant for the user: each names the cause and the remedy, and has its own exit code."""

from typing import Any

# EX_CONFIG of sysexits.h. It tells the local stack that starting the service again will not help.
BAD_SETTING_EXIT_CODE = 78
INTERRUPTED_EXIT_CODE = 130


class OctavoError(Exception):
    exit_code = 1


class Problem(OctavoError):
    """The service refused a request. `body` is its RFC 9457 problem document."""

    def __init__(self, status: int, body: dict[str, object]) -> None:
        super().__init__(body.get("detail") or body.get("title") or f"The service answered with status {status}.")
        self.status = status
        self.body = body
        self.exit_code = {401: 3, 403: 3, 404: 4}.get(status, 5 if status < 500 else 1)


class EditConflict(Problem):
    """Nothing was stored, as somebody else has changed the same place. To keep your text, send `merged` with `version`."""

    def __init__(self, status: int, body: dict[str, Any]) -> None:
        super().__init__(status, body)
        self.conflicts: list[dict[str, Any]] = body.get("conflicts", [])
        """Each has the `key` of the place, and the texts `yours` and `theirs`."""
        self.merged: Any = body.get("merged")
        self.version: str | None = body.get("version")


class Rejected(OctavoError):
    """The file, or part of it, cannot be used. Nothing was charged."""

    exit_code = 5


class Unreachable(OctavoError):
    exit_code = 6


class NeedsCredit(OctavoError):
    exit_code = 7


class NeedsApproval(OctavoError):
    """The book waits for its notes to be approved."""

    exit_code = 8
