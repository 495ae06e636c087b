"""What every stand-in is: a server on a free loopback port, with a thread and an event loop of its own."""

import asyncio
import threading

from aiohttp import web


class Server:
    """It serves from the end of `__init__` until `close`, or the end of its `with`. Subclasses answer in `_serve`."""

    def __init__(self, tls=None):
        self._loop, self._closed = asyncio.new_event_loop(), threading.Event()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._run(self._start(tls))
        self.port = self._listener.sockets[0].getsockname()[1]
        self.origin = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        if not self._closed.is_set():
            self._closed.set()
            self._run(self._stop())
            self._loop.call_soon_threadsafe(self._loop.stop)

    def hang(self):
        """Its connections stay open, and it answers nothing more."""
        self._loop.call_soon_threadsafe(self._closed.wait)

    def _run(self, step):
        return asyncio.run_coroutine_threadsafe(step, self._loop).result()

    async def _start(self, tls):
        self._http = web.Server(self._serve, access_log=None, handler_cancellation=True)
        self._listener = await self._loop.create_server(self._protocol, "127.0.0.1", 0, ssl=tls, backlog=1024)

    async def _stop(self):
        self._listener.close()
        self._http.pre_shutdown()
        await self._http.shutdown(0.1)
        for task in (others := asyncio.all_tasks() - {asyncio.current_task()}):
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    def _protocol(self):
        """For each connection. Override it to speak something other than HTTP."""
        return self._http()

    async def _serve(self, request):
        raise NotImplementedError
