import threading
from concurrent.futures import ThreadPoolExecutor


def at_once(*calls):
    """Each on a thread of its own, released together."""
    gate = threading.Barrier(len(calls))

    def run(call):
        gate.wait()
        return call()

    with ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(run, calls))
