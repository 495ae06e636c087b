"""How soon the command answers and the local stack is ready, and what the stack takes while idle."""

import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.support.stack import Stack

IDLE_SECONDS = 10


def help_seconds():
    began = time.monotonic()
    subprocess.run([Path(sys.executable).with_name("octavo"), "--help"], stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - began


def cpu_seconds(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes if process.is_running())


def megabytes(processes):
    """One process's resident size. Several share memory, as PostgreSQL's do, so there each counts its share."""
    if len(processes) == 1:
        return processes[0].memory_info().rss / 1e6
    sizes = [process.memory_full_info() for process in processes if process.is_running()]
    return sum(getattr(size, "pss", size.rss) for size in sizes) / 1e6


def main():
    print(f"octavo --help: {statistics.median(help_seconds() for _ in range(9)):.2f} s (target: 0.3)")
    with TemporaryDirectory() as folder:
        stack = Stack(Path(folder), {})
        for home in ("a new home", "the same home again"):
            began = time.monotonic()
            with stack:
                print(f"octavo up, {home}: ready in {time.monotonic() - began:.1f} s (target: 15)")
                if home != "a new home":
                    report_idle(stack)


def report_idle(stack):
    time.sleep(5)
    groups = {"octavo up": [psutil.Process(stack.process.pid)]}
    for name, pid in stack.info["pids"].items():
        groups[name] = [psutil.Process(pid), *(psutil.Process(pid).children() if name == "postgres" else ())]
    before = {name: cpu_seconds(group) for name, group in groups.items()}
    time.sleep(IDLE_SECONDS)
    rows = {name: (megabytes(it), (cpu_seconds(it) - before[name]) / IDLE_SECONDS) for name, it in groups.items()}
    rows["idle in all"] = tuple(map(sum, zip(*rows.values(), strict=True)))
    for name, (memory, cores) in rows.items():
        print(f"{name:<12} {memory:6.0f} MB {cores:7.1%} of a core")
    print("Targets: 200 MB for each of our services, 2,000 MB in all, and almost no CPU.")


if __name__ == "__main__":
    main()
