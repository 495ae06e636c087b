import time

import httpx
import psycopg


def eventually(look, what="a condition", seconds=90):
    """The first truthy result of `look`. Failed assertions and lost connections count as not yet."""
    deadline, pause = time.monotonic() + seconds, 0.01
    while True:
        try:
            if found := look():
                return found
            cause = None
        except (AssertionError, httpx.TransportError, psycopg.OperationalError) as error:
            cause = error
        if time.monotonic() > deadline:
            raise AssertionError(f"Waited {seconds} s for {what}") from cause
        time.sleep(pause)
        pause = min(pause * 1.3, 0.2)
