"""Sets invoices, in the sandbox."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import typst

from octavo_documents.editions.fonts import fonts_for


def write(out: Path, documents: dict[str, dict[str, Any]], logo: str | None, colour: str) -> dict[str, object]:
    """One file for each, named by its key."""
    source = Path(shutil.copy(Path(__file__).with_name("invoice.typ"), out))
    if logo:
        shutil.copy(logo, out)
    for name, document in documents.items():
        # Padded, since a script with no font is no reason to refuse somebody their invoice.
        folders, families = fonts_for("".join(document["seller"] + document["buyer"]).ljust(100_000), "en")
        look = {"fonts": families, "colour": colour, "logo": logo and Path(logo).name}
        typst.compile(
            source,
            output=out / name,
            font_paths=typst.Fonts(False, True, list(folders)),
            sys_inputs={"invoice": json.dumps(document | look)},
            timestamp=datetime.fromtimestamp(int(document["time"]), UTC),
        )
    return {}
