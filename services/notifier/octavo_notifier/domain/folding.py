"""Which notifications get a mail of their own. The others wait, and leave together in one summary."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta


@dataclass(frozen=True, slots=True)
class Mail:
    kind: str
    book_id: str | None
    age: timedelta = timedelta(0)


def goes_alone(mail: Mail, last_hour: Sequence[Mail], *, per_hour: int, repeat_within: timedelta) -> bool:
    """`last_hour` is the workspace's mails that went alone. One about money has no book, and is never a repeat."""
    same = (it for it in last_hour if mail.book_id and (it.kind, it.book_id) == (mail.kind, mail.book_id))
    return len(last_hour) < per_hour and all(it.age >= repeat_within for it in same)
