import os
import sys


def bindable() -> list[int]:
    """The CPU cores that a thread of this process can be bound to. Only Linux has any."""
    return sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []
