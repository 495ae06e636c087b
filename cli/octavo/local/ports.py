"""Keeps a child process's ports reserved while it is down, so that it can restart on them."""

import errno
import random
import socket

LOOPBACK = "127.0.0.1"
# Below the range from which the system gives ports to outgoing connections.
_RANGE = range(20000, 32000)


class Ports:
    def __init__(self) -> None:
        self._claims: list[socket.socket] = []

    def claim(self, port: int, host: str = LOOPBACK) -> bool:
        """Holds the UDP port of the same number, which tells other stacks to keep off the TCP one."""
        claim = socket.socket(type=socket.SOCK_DGRAM)
        try:
            claim.bind((LOOPBACK, port))
            socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
        except OSError as error:
            claim.close()
            if error.errno in (errno.EADDRINUSE, errno.EACCES):
                return False
            raise
        self._claims.append(claim)
        return True

    def choose(self, preferred: int | None = None, host: str = LOOPBACK) -> int:
        port = preferred or random.choice(_RANGE)
        while not self.claim(port, host):
            port = random.choice(_RANGE)
        return port

    def close(self) -> None:
        for claim in self._claims:
            claim.close()


def listening(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((LOOPBACK, port)) == 0
