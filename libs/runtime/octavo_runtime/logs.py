"""One JSON object per line. An exception's message is left out, as it may quote a book or a secret."""

import json
import logging
import sys
import threading
import traceback
from datetime import UTC, datetime

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}


def cause(error: BaseException) -> str:
    """What went wrong and where, safe to log or publish."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if "site-packages" not in frame.filename or "/octavo" in frame.filename] or frames
    place = f" in {ours[-1].name}, line {ours[-1].lineno}" if ours else ""
    sqlstate = getattr(getattr(error, "orig", error), "sqlstate", None)
    return type(error).__name__ + (f" (SQLSTATE {sqlstate})" if sqlstate else "") + place


class JsonFormatter(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__()
        self.service = service

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "service": self.service,
            "logger": record.name,
            "message": record.getMessage(),
            **{name: value for name, value in vars(record).items() if name not in _STANDARD},
        }
        if record.exc_info and (error := record.exc_info[1]):
            line["error"] = cause(error)
            line["stack"] = [f"{f.filename}:{f.lineno} {f.name}" for f in traceback.extract_tb(error.__traceback__)]
        return json.dumps(line, default=str)


def configure(service: str, level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter(service))
    logging.basicConfig(level=level, handlers=[handler], force=True)
    # These log whole URLs, statements or bodies.
    for name in ("httpx", "httpcore", "stripe", "botocore", "urllib3", "sqlalchemy", "python_multipart"):
        logging.getLogger(name).setLevel(logging.WARNING)
    threading.excepthook = lambda crash: logging.critical("A thread crashed", exc_info=crash.exc_value)
    sys.unraisablehook = lambda crash: logging.error("An error was ignored", exc_info=crash.exc_value)
