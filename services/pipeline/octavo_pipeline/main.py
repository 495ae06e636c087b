from functools import partial

import octavo_blobs
from octavo_database.leases import LeasedWork
from octavo_messaging import commands
from octavo_messaging.node import join
from octavo_pipeline import costs, handler, importer, reading, texts, timers, typesetting
from octavo_pipeline.dispatch import queue
from octavo_pipeline.dispatch.dispatcher import Dispatcher
from octavo_pipeline.settings import BookSettings, DispatchSettings
from octavo_translation.catalogue import load


def main() -> None:
    settings, dispatching, catalogue = BookSettings.load(), DispatchSettings.load(), load()
    catalogue.require_engines()
    node, blobs = join("pipeline"), octavo_blobs.connect()
    service, database = node.service, node.database

    handle = partial(handler.handle, settings.rules(catalogue.offers))
    commands.consume(node, "book.commands", handle, forgettable=handler.REPORTS, cost=costs.of)

    read = importer.Importer(blobs, settings, catalogue)
    imports = LeasedWork(
        service, database, "imports", read, concurrency=settings.import_concurrency, candidates=importer.FAIREST_FIRST
    )
    purge = partial(timers.purge, blobs, settings)
    purges = LeasedWork(
        service, database, "purges", purge, concurrency=2, poll_seconds=5, candidates=timers.UNUSED_FOLDERS
    )
    typesettings = LeasedWork(service, database, "typesettings", typesetting.work, concurrency=1)
    node.listener.on(typesetting.CHANNEL, typesettings.wake)
    node.listener.on(texts.IMPORTS, imports.wake)
    node.listener.on(texts.PURGES, purges.wake)

    ticks = service.loop("timers", partial(timers.tick, database, settings), every=1)
    node.listener.on("pipeline_outbox", ticks.alert)
    notes = service.loop("notes", partial(reading.tick, database, catalogue, dispatching), every=2)
    node.listener.on(queue.NOTES_CHANNEL, notes.wake)
    Dispatcher(node, catalogue, dispatching, on_drained=ticks.wake)
    service.keep_on_core(dispatching.pipeline_core, "dispatcher", "book.commands", "relay")
    service.run()
