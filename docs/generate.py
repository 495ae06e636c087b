"""`python -m docs.generate` rewrites the parts of the docs that come from the code."""

import importlib
import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import SecretStr
from pydantic.fields import FieldInfo

from octavo_pipeline.domain.transitions import TRANSITIONS, State
from octavo_runtime.settings import PREFIX, Settings

DOCS = Path(__file__).parent
_PACKAGES = ("cli/*", "libs/runtime/*", "services/pipeline/*", "services/*/*", "services/*/*/*", "libs/*/*")


def states() -> Iterator[str]:
    yield from ("```mermaid", "stateDiagram-v2", f"    [*] --> {State.IMPORTING}")
    for before, moves in TRANSITIONS.items():
        yield from (f"    {before} --> {after}: {why}" for after, why in moves.items())
    yield "```"


def settings() -> Iterator[str]:
    """A variable that several packages read is listed with the first."""
    paths = (path for place in _PACKAGES for path in sorted(DOCS.parent.glob(f"{place}/settings.py")))
    listed: set[str] = set()
    for module in dict.fromkeys(importlib.import_module(_module(path)) for path in paths):
        for kind in (it for it in Settings.__subclasses__() if it.__module__ == module.__name__):
            yield from (f"## {kind.__doc__}", "", "| Variable | Default | Meaning |", "|---|---|---|")
            for name, field in kind.model_fields.items():
                assert field.description, f"{kind.__name__}.{name} needs a docstring"
                if name not in listed:
                    meaning = " ".join(field.description.split()).replace("|", r"\|")
                    yield f"| `{PREFIX}{name.upper()}` | {_default(field)} | {meaning} |"
            listed.update(kind.model_fields)
            yield ""


def _module(path: Path) -> str:
    packages = [folder.name for folder in reversed(path.parents) if (folder / "__init__.py").exists()]
    return ".".join([*packages, path.stem])


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = None if field.default_factory else field.default
    if isinstance(value, SecretStr) or value is None or value in ("", (), []):
        return ""
    if isinstance(value, bool):
        return f"`{str(value).lower()}`"
    return f"`{','.join(map(str, value)) if isinstance(value, list | tuple) else value}`"


def pages() -> dict[Path, str]:
    """Each page as it should be."""
    parts = {DOCS / "architecture.md": states(), DOCS / "settings.md": settings()}
    return {path: _filled(path.read_text(), "\n".join(lines).strip()) for path, lines in parts.items()}


def _filled(page: str, part: str) -> str:
    return re.sub(r"(?s)(<!-- generated -->\n).*(<!-- end -->)", lambda found: f"{found[1]}{part}\n{found[2]}", page)


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text)
