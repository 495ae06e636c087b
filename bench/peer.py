# /// script
# dependencies = ["aiohttp", "dbos==3.9.0", "psycopg-pool"]
# ///
"""The same paid pipeline on DBOS Transact. It has an environment of its own, since DBOS and Faust need different croniters.

`uv run --script bench/peer.py DATABASE ENDPOINT KEY BOOKS PAGES WINDOW < job.json` prints the seconds that it took.

A workflow takes every nth page of a book. Submitting is one checkpointed step, so that a crash re-attaches; collecting,
storing and charging are another. It has no API, parser, event log or fairness, all of which is in its favour.
"""

import asyncio
import json
import sys
import time
import uuid

import aiohttp
from dbos import DBOS
from psycopg_pool import AsyncConnectionPool

TABLES = """
    CREATE TABLE IF NOT EXISTS wallets (book text PRIMARY KEY, balance bigint NOT NULL);
    CREATE TABLE IF NOT EXISTS translations (book text, page int, segments json, PRIMARY KEY (book, page));
    CREATE TABLE IF NOT EXISTS charges (book text, page int, amount bigint, PRIMARY KEY (book, page));
"""
DELIVER = """
    WITH stored AS (INSERT INTO translations VALUES (%(book)s, %(page)s, %(text)s) ON CONFLICT DO NOTHING RETURNING book, page),
         charged AS (INSERT INTO charges SELECT book, page, 15000 FROM stored RETURNING book, amount)
    UPDATE wallets SET balance = balance - amount FROM charged WHERE wallets.book = charged.book
"""
JOB = json.load(sys.stdin)
clients = {}


@DBOS.step()
async def send_page():
    async with clients["http"].post("run", json=JOB) as response:
        return (await response.json())["id"]


@DBOS.step()
async def deliver_page(job, book, page):
    while True:
        async with clients["http"].get(f"status/{job}") as response:
            if output := (await response.json()).get("output"):
                break
        await asyncio.sleep(0.1)
    async with clients["pool"].connection() as connection:
        await connection.execute(DELIVER, {"book": book, "page": page, "text": json.dumps(output["segments"])})


@DBOS.workflow()
async def translate(book, pages):
    for page in pages:
        await deliver_page(await send_page(), book, page)


async def race(database, endpoint, key, books, pages, window):
    names, strands = [uuid.uuid4().hex for _ in range(books)], window // books
    async with (
        aiohttp.ClientSession(f"{endpoint}/", headers={"Authorization": f"Bearer {key}"}) as clients["http"],
        AsyncConnectionPool(database, min_size=8, kwargs={"autocommit": True}) as clients["pool"],
    ):
        async with clients["pool"].connection() as connection:
            await connection.execute(TABLES)
            await connection.execute("INSERT INTO wallets SELECT unnest(%s::text[]), 1e9", [names])
        started = time.perf_counter()
        shares = [(book, list(range(strand, pages, strands))) for book in names for strand in range(strands)]
        workflows = [await DBOS.start_workflow_async(translate, *share) for share in shares]
        await asyncio.gather(*(workflow.get_result() for workflow in workflows))
        seconds = time.perf_counter() - started
        async with clients["pool"].connection() as connection:
            charged = await connection.execute("SELECT count(*) FROM charges WHERE book = ANY(%s)", [names])
            assert await charged.fetchone() == (books * pages,)
    return seconds


if __name__ == "__main__":
    database, endpoint, key, *sizes = sys.argv[1:]
    DBOS(config={"name": "peer", "system_database_url": database, "log_level": "ERROR"})
    DBOS.launch()
    print(asyncio.run(race(database, endpoint, key, *map(int, sizes))))
    DBOS.destroy()
