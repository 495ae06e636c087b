from functools import partial

import octavo_blobs
from octavo_database.leases import LeasedWork
from octavo_messaging import commands
from octavo_messaging.node import join
from octavo_pipeline import handler, importer, texts, timers
from octavo_pipeline.dispatch.dispatcher import Dispatcher
from octavo_pipeline.settings import BookSettings, RunPodSettings
from octavo_translation import protocol
from octavo_translation.settings import LanguageSettings


def main() -> None:
    settings, runpod, pairs = BookSettings.load(), RunPodSettings.load(), LanguageSettings.load().pairs()
    node, blobs = join("pipeline"), octavo_blobs.connect()
    service, database = node.service, node.database

    commands.consume(node, "book.commands", partial(handler.handle, settings.rules()), forgettable=handler.REPORTS)

    read = importer.Importer(blobs, settings, pairs)
    imports = LeasedWork(
        service, database, "imports", read, concurrency=settings.import_concurrency, candidates=importer.FAIREST_FIRST
    )
    purges = LeasedWork(
        service, database, "purges", partial(timers.purge, blobs, settings), concurrency=2, poll_seconds=5
    )
    node.listener.on(texts.IMPORTS, imports.wake)
    node.listener.on(texts.PURGES, purges.wake)

    ticks = service.loop("timers", partial(timers.tick, database, settings), every=1)
    Dispatcher(node, runpod, protocol.canary(*(pairs[0] if pairs else ("en", "de"))), on_drained=ticks.wake)
    service.run()
