"""What the end of a process, or an error raised in one, says about a job on a customer's file."""

import signal
import traceback
from pathlib import Path

from octavo_documents.limits import damaged, too_complex
from octavo_documents.model import Unreadable


def refusal_for(status: int) -> Unreadable | None:
    """None if a process that ended so did it through no fault of the file."""
    match -status:
        case signal.SIGXCPU:
            return too_complex("time")
        case signal.SIGABRT | signal.SIGTRAP:  # how native libraries end when an allocation fails
            return too_complex("memory")
        case signal.SIGSEGV | signal.SIGFPE:
            return damaged("it cannot be parsed")
    return None


def place(error: BaseException) -> str:
    """The last line of Octavo's that it passed. The answer stays with the error, since pickling drops a traceback."""
    lines = ((frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__))
    ours = [f"{Path(file).name}:{line}" for file, line in lines if "octavo_" in file]
    return str(vars(error).setdefault("octavo_place", ours[-1] if ours else ""))
