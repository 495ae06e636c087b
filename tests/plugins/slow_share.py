"""`--slow-share N` runs the quick tests and N of the `slow` ones, so that over many commits CI runs them all."""

import hashlib
import subprocess


def pytest_addoption(parser):
    parser.addoption("--slow-share", type=int, help="run only so many of the slow tests, and none marked `soak`")


def pytest_collection_modifyitems(config, items):
    if (share := config.getoption("slow_share")) is None:
        return
    # The commit's tree, so that a failure in CI repeats on a developer's machine, even after a rebase.
    tree = subprocess.run(["git", "rev-parse", "HEAD^{tree}"], capture_output=True, cwd=config.rootpath).stdout
    slow = [item for item in items if item.get_closest_marker("slow")]
    eligible = [item for item in slow if not item.get_closest_marker("soak")]
    chosen = sorted(eligible, key=lambda item: hashlib.sha256(tree + item.nodeid.encode()).digest())[:share]
    left_out = set(slow) - set(chosen)
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]
