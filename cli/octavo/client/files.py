"""Saves an answer that is a file."""

from email.message import Message
from pathlib import Path
from uuid import uuid4

import httpx

from octavo.errors import Unreachable


def save(response: httpx.Response, path: Path, stem: str = "") -> Path:
    """Writes the whole file or nothing. In a folder it is named `stem`, or as the service suggests."""
    if path.is_dir():
        header = Message()
        header["Content-Disposition"] = response.headers.get("Content-Disposition", "")
        name = Path(header.get_filename() or "book")
        path /= stem + name.suffix if stem else name.name.lstrip(".")
    partial = path.with_name(f".octavo-{uuid4().hex}")
    try:
        with partial.open("wb") as file:
            file.writelines(response.iter_bytes())
        return partial.replace(path)
    except httpx.TransportError as error:
        raise Unreachable(f"The download broke off ({error!r}). Try again: it costs nothing.") from None
    finally:
        partial.unlink(missing_ok=True)
