"""How soon the command answers and the local stack is ready, and what the stack takes while idle, with an outside engine."""

import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.standins.runpod import KEY, RunPod
from tests.support.stack import Stack

STARTS, SETTLE_SECONDS, IDLE_SECONDS = 3, 30, 60  # a minute holds one round of the reconciler's checks
SAMPLES = 6


def help_seconds():
    began = time.monotonic()
    subprocess.run([Path(sys.executable).with_name("octavo"), "--help"], stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - began


def cpu_seconds(processes):
    """With that of children that have ended, as PostgreSQL's idle connections do."""
    return sum(sum(process.cpu_times()[:4]) for process in processes if process.is_running())


def megabytes(processes):
    """The proportional set size: memory that several processes share is divided among them."""
    sizes = [process.memory_full_info() for process in processes if process.is_running()]
    return sum(getattr(size, "pss", size.rss) for size in sizes) / 1e6


def groups_of(stack):
    groups = {"octavo up": [psutil.Process(stack.process.pid)]}
    for name, pid in stack.info["pids"].items():
        groups[name] = [psutil.Process(pid), *(psutil.Process(pid).children() if name == "postgres" else ())]
    return groups


def start_seconds(stack):
    began = time.monotonic()
    stack.start()
    return time.monotonic() - began


def report(stack):
    groups = groups_of(stack)
    starting = {name: cpu_seconds(group) for name, group in groups.items()}
    began = {name: group[0].create_time() - groups["octavo up"][0].create_time() for name, group in groups.items()}
    time.sleep(SETTLE_SECONDS)
    groups = groups_of(stack)
    before = {name: cpu_seconds(group) for name, group in groups.items()}
    sizes = []
    for _ in range(SAMPLES):
        time.sleep(IDLE_SECONDS / SAMPLES)
        groups = groups_of(stack)
        sizes.append({name: megabytes(group) for name, group in groups.items()})
    rows = {
        name: (
            starting[name],
            statistics.mean(it[name] for it in sizes),
            (cpu_seconds(group) - before[name]) / IDLE_SECONDS,
        )
        for name, group in groups.items()
    }
    rows["in all"] = tuple(map(sum, zip(*rows.values(), strict=True)))
    print(f"{'':<12} {'begun at':>8} {'CPU until ready':>16} {'idle memory':>12} {'idle, of a core':>16}")
    for name, (cpu, memory, cores) in rows.items():
        at = f"{began[name]:.1f} s" if name in began else ""
        print(f"{name:<12} {at:>8} {cpu:14.1f} s {memory:9.0f} MB {cores:16.1%}")
    print("Targets when idle: 550 MB and 4% of a core in all.")


def main():
    print(f"octavo --help: {statistics.median(help_seconds() for _ in range(9)):.2f} s (target: 0.3)")
    with TemporaryDirectory() as folder, RunPod() as endpoint:
        stack, warm = Stack(Path(folder), {"OCTAVO_RUNPOD_URL": endpoint.url, "OCTAVO_RUNPOD_API_KEY": KEY}), []
        try:
            print(f"octavo up, in a new home: ready in {start_seconds(stack):.1f} s")
            for _ in range(STARTS):
                stack.stop()
                warm.append(start_seconds(stack))
            each = ", ".join(f"{seconds:.1f}" for seconds in warm)
            print(
                f"octavo up, in the same home again: {statistics.median(warm):.1f} s (target: 7), the median of {each}"
            )
            report(stack)
        finally:
            stack.stop()


if __name__ == "__main__":
    main()
