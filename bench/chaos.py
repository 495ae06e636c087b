"""Seeded faults for a running stack: kills, freezes and cut connections, in its services and its servers alike.

Its engines have outages too.
"""

import ctypes
import os
import random
import socket
import threading
import time
from collections import Counter
from contextlib import suppress
from signal import SIGCONT, SIGKILL, SIGSTOP

import psutil

_PIDFD_GETFD = 438  # Linux, on every architecture
_WEIGHTS = {"pipeline": 4, "billing": 2, "api": 2, "kafka": 2, "postgres": 2}
_FREEZE_SECONDS = (0.5, 2, 7, 12)  # short of a lease, past it, and past the life of an idle transaction
_OUTAGE_SECONDS = (2, 10, 20)  # short of a fail-over, and past it
_OUTAGES = 0.15


class Chaos:
    def __init__(self, stack, shop, seed, seconds_apart):
        self._shop = shop
        self._stack, self._random, self._seconds_apart = stack, random.Random(seed), seconds_apart
        self._children = sorted(stack.info["pids"])
        self._repairs = []
        self.done, self.connections_cut = Counter(), 0

    def run(self, faults):
        weights = [_WEIGHTS.get(child.partition("-")[0], 1) for child in self._children]
        while self.done.total() < faults:
            (child,) = self._random.choices(self._children, weights)
            fault, seconds = self._random.choice(("kill", "freeze", "cut")), self._random.choice(_FREEZE_SECONDS)
            time.sleep(self._random.uniform(0, 2 * self._seconds_apart))
            if self._random.random() < _OUTAGES:
                engine, mend = self._shop.break_one(self._random)
                self._later(self._random.choice(_OUTAGE_SECONDS), mend)
                self.done["outage", engine] += 1
                continue
            # One that is already dead does not count.
            with suppress(KeyError, psutil.NoSuchProcess, ProcessLookupError):
                getattr(self, f"_{fault}")(psutil.Process(self._stack.info["pids"][child]), seconds)
                self.done[fault, child.partition("-")[0]] += 1
        for repair in self._repairs:
            repair.join()

    def _kill(self, process, _seconds):
        process.send_signal(SIGKILL)

    def _freeze(self, process, seconds):
        process.suspend()
        family = [process, *process.children(recursive=True)]
        _signal(family, SIGSTOP)
        self._later(seconds, _signal, family, SIGCONT)

    def _later(self, seconds, repair, *arguments):
        self._repairs.append(threading.Timer(seconds, repair, arguments))
        self._repairs[-1].start()

    def _cut(self, process, _seconds):
        """Shuts every open TCP connection of the process, through a copy of its descriptor, and leaves it running."""
        for member in (process, *process.children()):
            with suppress(psutil.NoSuchProcess, ProcessLookupError):
                connections = [it for it in member.net_connections("tcp") if it.status == psutil.CONN_ESTABLISHED]
                handle = os.pidfd_open(member.pid)
                for connection in connections:
                    if (copy := ctypes.CDLL(None).syscall(_PIDFD_GETFD, handle, connection.fd, 0)) >= 0:
                        with suppress(OSError), socket.socket(fileno=copy) as theirs:
                            theirs.shutdown(socket.SHUT_RDWR)
                            self.connections_cut += 1
                os.close(handle)


def _signal(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)
