"""Earlier releases, installed from this repository's history."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

RELEASES = [
    "5e7cd46",
]
"""The commit of each release, oldest first. A home of any must open whole, and the last must run beside today's code."""

ROOT = Path(__file__).parents[2]
_UV = (sys.executable, "-m", "uv", "--quiet")


def install(commit, folder, *, own_dependencies):
    """Gives the Python of a new environment that has this release, and cannot import today's code.

    It borrows today's dependencies unless it is to have its own, which take longer to install and to start.
    """
    source, python = folder / "source", folder / "venv/bin/python"
    source.mkdir(parents=True)
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True)
    assert archive.returncode == 0, f"This needs the history (`git fetch --unshallow`): {archive.stderr.decode()}"
    subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
    venv.create(folder / "venv", symlinks=True)
    if own_dependencies:
        locked = ("--compile-bytecode", "--python", python, "--constraint", source / "requirements.txt")
        subprocess.run([*_UV, "pip", "install", *locked, source], check=True)
    else:
        # Python does not read the .pth files of a folder that is added in this way, and one of those names today's code.
        paths = [source / "cli", *source.glob("libs/*"), *source.glob("services/*"), sysconfig.get_path("purelib")]
        [packages] = folder.glob("venv/lib/python*/site-packages")
        (packages / "release.pth").write_text("".join(f"{path}\n" for path in paths))
        subprocess.run([python, "-m", "compileall", "-q", *paths[:-1]], check=True)
    _check_origins(python, folder)
    return python


def _check_origins(python, folder):
    """Run as the services are: in this folder, with this environment."""
    names = [path.parent.name for path in folder.glob("source/**/octavo*/__init__.py")]
    code = "import importlib.util, sys; print(*(importlib.util.find_spec(it).origin for it in sys.argv[1:]), sep='\\n')"
    origins = subprocess.check_output([python, "-c", code, *names], text=True).splitlines()
    assert "octavo_pipeline" in names and all(Path(origin).is_relative_to(folder) for origin in origins), origins
