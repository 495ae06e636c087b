"""The states of a book, and the only moves between them. The diagram in the docs is drawn from this table."""

from enum import StrEnum


class State(StrEnum):
    IMPORTING = "importing"
    REJECTED = "rejected"
    READY = "ready"
    PROCESSING = "processing"
    PAUSED_NEEDS_CREDIT = "paused_needs_credit"
    PAUSED_NEEDS_CAPACITY = "paused_needs_capacity"
    COMPLETE = "complete"
    FAILED = "failed"
    CANCELLING = "cancelling"
    CANCELLED = "cancelled"
    DELETED = "deleted"


_ENDINGS = {
    State.READY: "paused, or batch over",
    State.COMPLETE: "nothing left",
    State.FAILED: "only failed pages left",
    State.CANCELLING: "cancel",
}

TRANSITIONS: dict[State, dict[State, str]] = {
    State.IMPORTING: {State.READY: "read and priced", State.REJECTED: "unreadable", State.CANCELLING: "cancel"},
    State.READY: {State.PROCESSING: "process"}
    | {state: why for state, why in _ENDINGS.items() if state != State.READY},
    State.PROCESSING: {
        State.PAUSED_NEEDS_CREDIT: "no page affordable",
        State.PAUSED_NEEDS_CAPACITY: "no GPU for long",
        **_ENDINGS,
    },
    State.PAUSED_NEEDS_CREDIT: {State.PROCESSING: "hold granted", **_ENDINGS},
    State.PAUSED_NEEDS_CAPACITY: {State.PROCESSING: "work runs", **_ENDINGS},
    State.COMPLETE: {
        State.PROCESSING: "redo a page",
        State.READY: "wider selection",
        State.FAILED: "failed page included",
    },
    State.FAILED: {
        State.PROCESSING: "retry",
        State.READY: "wider selection",
        State.COMPLETE: "corrected or excluded",
        State.CANCELLING: "cancel",
    },
    State.CANCELLING: {State.CANCELLED: "remote jobs cancelled"},
    State.CANCELLED: {},
    State.REJECTED: {},
}
"""From, to, and why. Besides these, a book in any state can be deleted."""


def allowed(before: State, after: State) -> bool:
    return before in TRANSITIONS and (after == State.DELETED or after in TRANSITIONS[before])
