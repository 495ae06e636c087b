"""What the first page shows to somebody who is not signed in."""

import re
from pathlib import Path

from octavo_api.books.tiers import list_languages
from octavo_api.shop.service import WORD_CHARACTERS, estimate_price, get_shop
from octavo_api.web.context import Api
from octavo_payments.shop import Sample

_USUAL_WORDS = 80_000
_OWN_SAMPLE = Path(__file__).with_name("sample.json")


async def content(api: Api, typed_words: str) -> dict[str, object]:
    digits = re.sub(r"[\s,.']", "", typed_words)
    words = int(digits) if re.fullmatch("[1-9][0-9]{0,7}", digits) else _USUAL_WORDS
    return {
        "about": await get_shop(api),
        "words": words,
        "word_characters": WORD_CHARACTERS,
        "tiers": list(zip(api.catalogue.offers, (await estimate_price(api, words=words)).items, strict=True)),
        "languages": await list_languages(api),
        "sample": api.shop.sample or Sample.model_validate_json(_OWN_SAMPLE.read_bytes()),
        "megabytes": api.settings.upload_megabytes,
    }
