"""Octavo as a user installs it: from a wheel, with no development tools, far from the checkout."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support import command

ROOT = Path(__file__).parents[2]
UV = (sys.executable, "-m", "uv", "--quiet")


@pytest.mark.timeout(900)
def test_an_installed_wheel_starts_its_own_stack_and_translates_the_sample_with_the_real_model(tmp_path):
    subprocess.run([*UV, "build", "--out-dir", tmp_path, ROOT], check=True)  # the wheel is made from the sdist
    subprocess.run([*UV, "venv", "--python", sys.executable, tmp_path / "venv"], check=True)
    locked = ("--python", tmp_path / "venv/bin/python", "--constraint", ROOT / "requirements.txt")
    subprocess.run([*UV, "pip", "install", *locked, *tmp_path.glob("*.whl")], check=True)
    (tmp_path / "octavo").mkdir()
    (tmp_path / "octavo/__init__.py").write_text("raise SystemExit('a folder of the user was imported')")

    result = subprocess.run(
        [tmp_path / "venv/bin/octavo", "translate", ROOT / "samples/the-last-ferry.epub", "--to", "de", "--yes"],
        cwd=tmp_path,
        env=command.environment(home=tmp_path / "home") | {"PYTHONDONTWRITEBYTECODE": ""},
        capture_output=True,
        text=True,
    )

    assert result.returncode == 0, result.stderr
    with zipfile.ZipFile(tmp_path / "the-last-ferry.de.epub") as book:
        chapter = book.read("EPUB/chapter1.xhtml").decode()
    assert "Brücke" in chapter and "<em>sehr</em>" in chapter
    assert not (tmp_path / "home/stack.json").exists()
