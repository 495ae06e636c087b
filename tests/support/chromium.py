"""Finds a Chromium for the browser tests, and installs one if the machine has none."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

_NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
# Nothing but loopback resolves, so a page that needed another site would fail its test.
ARGUMENTS = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--disable-quic",
    "--disable-gpu",
]
_APT = "apt-get -qq -o DPkg::Lock::Timeout=120 -o Dpkg::Options::=--force-unsafe-io"


def executable(playwright):
    def found():
        return next(filter(None, map(shutil.which, (*_NAMES, playwright.chromium.executable_path))), None)

    if not found():
        if os.geteuid() == 0 and Path("/etc/debian_version").exists():
            command = ["sh", "-c", f"{_APT} update; {_APT} install -y --no-install-recommends chromium"]
        else:
            command = [sys.executable, "-m", "playwright", "install", "chromium"]
        environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        tried = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if not found():
            advice = "Install Chromium or Google Chrome (on Debian: sudo apt-get install chromium), and run them again."
            pytest.fail(f"The console's tests need a browser. {advice}\n{tried.stderr[-2000:]}", pytrace=False)
    return found()
