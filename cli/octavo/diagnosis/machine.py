"""The settings, the disk and the programs that convert books."""

import difflib
import importlib
import os
import pkgutil
import shutil
from collections.abc import Iterator
from importlib.resources import files

from pydantic import ValidationError

from octavo.errors import OctavoError
from octavo.local.home import Home
from octavo.settings import CommandSettings
from octavo_documents.sources.converters import lacking
from octavo_programs import cache_folder
from octavo_runtime.settings import PREFIX, Settings

_DOWNLOADS_BYTES = 2 * 2**30


def setting(name: str) -> str:
    return os.environ.get(PREFIX + name, "")


def _declared(base: type[Settings] = Settings) -> Iterator[type[Settings]]:
    for group in base.__subclasses__():
        yield group
        yield from _declared(group)


def settings() -> str:
    for package in (module.name for module in pkgutil.iter_modules() if module.name.startswith("octavo_")):
        if (files(package) / "settings.py").is_file():
            importlib.import_module(f"{package}.settings")
    known, problems = set(), []
    for group in _declared():
        known |= {PREFIX + field.upper() for field in group.model_fields}
        try:
            group()
        except ValidationError as error:
            # What is missing is for each service to say: `octavo up` fills it in.
            wrong = [problem for problem in error.errors() if problem["type"] != "missing"]
            problems += [
                f"{PREFIX}{str(it['loc'][0]).upper()}: {it['msg']}" if it["loc"] else it["msg"] for it in wrong
            ]
        except ValueError as error:
            problems.append(str(error))
    given = {name for name, value in os.environ.items() if name.startswith(PREFIX) and value}
    for name in sorted(given - known):
        # Kubernetes, Compose and the tests have variables of their own, so only a near miss is a mistake.
        meant = difflib.get_close_matches(name.removeprefix(PREFIX), [it.removeprefix(PREFIX) for it in known], 1, 0.8)
        problems += [f"{name} is not a setting. Did you mean {PREFIX}{it}?" for it in meant]
    if problems:
        raise OctavoError("\n".join(dict.fromkeys(problems)))
    return f"{len(given & known)} set, all valid"


def converters() -> str:
    """Octavo works without them, so a missing one is nothing to mend."""
    needs = {"RTF and DOC": lacking("rtf"), "MOBI and AZW3": lacking("mobi")}
    return "\n".join(
        f"{formats} are refused: they need {need}" if need else f"{formats} can be read"
        for formats, need in needs.items()
    )


def disk() -> str:
    home, cache = Home(CommandSettings.load().home).path, cache_folder()
    for folder, setting in ((home, "OCTAVO_HOME"), (cache, "OCTAVO_CACHE")):
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise OctavoError(f"{folder} cannot be written to. Set {setting} to a folder of yours.")
        if shutil.disk_usage(nearest).free < _DOWNLOADS_BYTES:
            raise OctavoError(f"{folder} has less than 2 GB free. Make room, or set {setting} to another disk.")
    return f"data in {home}, downloads in {cache}"
