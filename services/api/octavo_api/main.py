import asyncio
import signal
from contextlib import suppress
from types import FrameType

import uvicorn

from octavo_api import housekeeping
from octavo_api.app import create_app
from octavo_api.exports import renderer
from octavo_api.web import gateway
from octavo_api.web.context import Api
from octavo_api.workspace import eraser
from octavo_messaging.node import join


def main() -> None:
    node = join("api")
    api, service = Api(node), node.service
    housekeeping.install(api)
    renderer.install(api)
    eraser.install(api)
    service.loop("rate limits", api.limits.share, every=api.settings.rate_share_seconds)

    exiting = asyncio.Event()

    class Server(uvicorn.Server):
        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            api.changes.close()
            super().handle_exit(sig, frame)
            asyncio.get_running_loop().call_soon_threadsafe(exiting.set)

        async def main_loop(self) -> None:
            """Its own comes round ten times a second, though only the Date header needs it, once."""
            while not await self.on_tick(0):
                with suppress(TimeoutError):
                    await asyncio.wait_for(exiting.wait(), 1)

    config = uvicorn.Config(
        gateway.wrap(create_app(api), api),
        host=service.settings.host,
        port=service.settings.port,
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=bool(api.gateway.trusted_proxies),
        forwarded_allow_ips=list(api.gateway.trusted_proxies),
        timeout_keep_alive=75,  # longer than a load balancer's, or it would reuse a connection that we are closing
        timeout_graceful_shutdown=round(service.settings.shutdown_seconds),
    )
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: None)  # uvicorn raises the signal again once it has stopped
    service.start()
    Server(config).run()
    service.stop()
