import asyncio
from types import SimpleNamespace

from octavo_api.web.domain.buckets import Allowance
from octavo_api.web.unknown_secrets import UnknownSecrets


def test_a_flood_of_unknown_keys_shares_one_query_and_does_not_hide_a_good_key():
    unknown, queries = UnknownSecrets(Allowance(per_second=0.001, burst=1)), []

    async def look_up(query, digest=None, digests=()):
        queries.append(query)
        if digests:
            return SimpleNamespace(digests=[it for it in digests if it == b"good"])
        return "its row" if digest == b"good" else None

    async def flood():
        assert await unknown.find(look_up, "one key", b"first guess") == (None, 0)
        digests = [b"good", *(b"guess %d" % number for number in range(1000))]
        return await asyncio.gather(*(unknown.find(look_up, "one key", digest) for digest in digests))

    good, *guesses = asyncio.run(flood())

    assert good == ("its row", 0)
    assert all(row is None and wait > 0 for row, wait in guesses)
    assert len(queries) == 3
