"""Where `octavo translate` writes each book. Worked out, and checked, before anything is paid for."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from octavo_documents.model import CONVERTED


@dataclass(frozen=True)
class Destination:
    path: Path
    """A file, or the folder for a file called `stem`, whose extension only the service knows."""
    stem: str


def destinations(files: Sequence[Path], output: str | None, target: str, *, bilingual: bool) -> list[Destination]:
    path = Path(output or ".")
    is_folder = not output or output.endswith(os.sep) or path.is_dir() or (len(files) > 1 and not path.suffix)
    if not is_folder and len(files) > 1:
        raise click.UsageError(f"{len(files)} books cannot go into one file. Give --output a folder, ending in /.")
    if not is_folder and path.exists() and path.samefile(files[0]):
        raise click.UsageError("--output names the book itself. Choose another name, so that the original is kept.")
    if not is_folder and path.exists() and not path.is_file():
        raise click.UsageError(f"--output must be a file or a folder, and {path} is neither.")
    if not is_folder and (instead := CONVERTED.get(path.suffix[1:].lower())):
        raise click.UsageError(f"Octavo reads {path.suffix} files but does not write them. End --output in .{instead}.")
    folder = path if is_folder else path.parent
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise click.UsageError(f"Cannot write to {folder.absolute()}. Choose another place with --output.")
    if not is_folder:
        return [Destination(path, path.stem)]
    ending = re.sub(r"[^\w-]", "-", target) + (".bilingual" if bilingual else "")
    taken = {file.stem.casefold() for file in files if file.parent.samefile(folder)}
    stems = []
    for file in files:
        stem, number = f"{file.stem}.{ending}", 1
        while stem.casefold() in taken:
            number += 1
            stem = f"{file.stem}-{number}.{ending}"
        taken.add(stem.casefold())
        stems.append(stem)
    return [Destination(folder, stem) for stem in stems]
