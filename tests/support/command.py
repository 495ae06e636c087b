"""The `octavo` command, run as its user runs it."""

import os
import subprocess
import sys


def environment(**settings):
    outside = {name: value for name, value in os.environ.items() if not name.startswith("OCTAVO_")}
    return outside | {f"OCTAVO_{name.upper()}": str(value) for name, value in settings.items()}


def start(*arguments, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-m", "octavo", *map(str, arguments)], text=True, **pipes, **options)


def run(*arguments, typed="", expect=0, **options):
    """Its standard output and standard error, once it has ended with the expected code and without a traceback."""
    process = start(*arguments, **options)
    try:
        out, said = process.communicate(typed, 600)
    finally:
        process.kill()
    assert process.returncode == expect and "Traceback" not in said, f"exit {process.returncode}\n{out}\n{said}"
    return out, said
