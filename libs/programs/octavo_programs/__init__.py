"""Programs that are downloaded on first use, into a cache that every home and process shares."""

import fcntl
import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import platformdirs


class DownloadFailed(Exception):
    """The message says what could not be had, and what to do about it."""


def cache_folder() -> Path:
    # Not through `CacheSettings`: a book's process would take a tenth of a second to import pydantic.
    if named := os.environ.get("OCTAVO_CACHE"):
        folder = Path(named)
    else:
        # PostgreSQL refuses to run as root, and no other user can reach a program under root's home.
        shared = os.geteuid() == 0 and "XDG_CACHE_HOME" not in os.environ and os.access("/var/cache", os.W_OK)
        folder = Path("/var/cache/octavo") if shared else platformdirs.user_cache_path("octavo")
    folder.mkdir(parents=True, exist_ok=True)
    return folder.absolute()


def cached(name: str, recipe: str, fill: Callable[[Path], None]) -> Path:
    """The folder that `fill` made for this recipe. It runs once, however many processes ask at the same time."""
    folder = cache_folder() / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"
    # Installed programs record their own path, so a finished folder is marked rather than renamed into place.
    complete = folder / ".complete"
    if complete.exists():
        return folder
    with folder.with_name(f"{folder.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            complete.touch()
    return folder


def conda_prefix(name: str, specs: Sequence[str]) -> Path:
    """A prefix holding these conda-forge packages, such as `["postgresql=17"]`. Its programs are in `bin`."""

    def fill(prefix: Path) -> None:
        import asyncio
        from multiprocessing.pool import ThreadPool

        print(f"Downloading {', '.join(specs)} from conda-forge (first use only)", file=sys.stderr, flush=True)
        try:
            # A thread of its own, since the caller may be inside an event loop. Ctrl-C does not wait for it.
            with ThreadPool(1) as pool:
                pool.apply(asyncio.run, [_install(specs, prefix)])
        except Exception as error:
            raise DownloadFailed(
                f"Could not download {', '.join(specs)} from conda-forge: {error}\n"
                f"Check the network (and HTTPS_PROXY, if you need one) and the free space in {prefix.parent}, "
                f"then try again. Or install {name} yourself and put it on PATH."
            ) from error

    return cached(name, " ".join(sorted(specs)), fill)


async def _install(specs: Sequence[str], prefix: Path) -> None:
    from rattler import VirtualPackage, install, solve

    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=sys.stderr.isatty())
