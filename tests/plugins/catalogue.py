"""A second stack, with a catalogue of several engines and tiers. It is started for the first test that asks for `shop`."""

from dataclasses import dataclass

import pytest

from tests.standins.llm import Llm
from tests.standins.runpod import KEY, RunPod
from tests.support import invariants, privacy
from tests.support.second_stack import beside
from tests.support.stack import Stack
from tests.support.waiting import eventually

CATALOGUE = """
[engines.gpu]
kind = "runpod"
url = "{gpu}"
api_key_env = "OCTAVO_RUNPOD_API_KEY"
window = 8
pool = "gpus"
languages = "en:de,en:fr"
cost = {{ hour = "0.72" }}

[engines.twin]
kind = "runpod"
url = "{twin}"
api_key_env = "OCTAVO_RUNPOD_API_KEY"
window = 8
pool = "gpus"
languages = "en:de,en:fr"

[engines.strong]
kind = "openai"
url = "{llm}"
model = "stand-in"
api_key_env = "STRONG_KEY"
cost = {{ input = "2", cached_input = "0.2", output = "8" }}

[tiers.standard]
price = "10"
description = "Translated once."
translate = ["gpu", "strong"]

[tiers.pooled]
price = "0.001"
translate = ["gpu", "twin"]

[tiers.publish]
price = "40"
description = "Read first, translated, edited and checked."
read = ["twin"]
translate = ["gpu"]
edit = ["gpu"]
check = ["gpu"]

[tiers.best]
price = "90"
read = ["strong"]
translate = ["strong", "gpu"]
edit = ["strong"]
check = ["strong"]
"""
SELLING = {
    "OCTAVO_SHOP_NAME": "Harbour & Sons",
    "OCTAVO_SHOP_ADDRESS": "Harbour & Sons GmbH; Kai 1; 20457 Hamburg",
    "OCTAVO_SHOP_COUNTRY": "DE",
    "OCTAVO_SHOP_TAX_ID": "DE123456789",
    "OCTAVO_TAX_RATES": "DE:19,FR:20",
    "OCTAVO_REVERSE_CHARGE_COUNTRIES": "DE,FR",
    "OCTAVO_WELCOME_CREDIT": "0.50",
    "OCTAVO_WELCOME_CREDIT_DAILY_TOTAL": "1.00",
    "OCTAVO_FREE_MEGABYTES": "1",
    "OCTAVO_FREE_IMPORTS_PER_DAY": "3",
    "OCTAVO_FREE_OCR_PAGES_PER_DAY": "8",
}
STRONG_KEY = "strong-secret-key"


@dataclass
class Shop:
    stack: Stack
    gpu: RunPod
    twin: RunPod
    llm: Llm
    catalogue: str

    def states(self):
        return {row.name: row.state for row in self.stack.sql("SELECT name, state FROM pipeline.engines_view")}

    def reset(self):
        for engine in (self.gpu, self.twin, self.llm):
            engine.reset()
        self.llm.key = STRONG_KEY


@pytest.fixture(scope="session")
def shared_shop(shared_stack, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    with RunPod() as gpu, RunPod() as twin, Llm() as llm:
        catalogue = CATALOGUE.format(gpu=gpu.url, twin=twin.url, llm=llm.url)
        (folder / "catalogue.toml").write_text(catalogue)
        settings = {
            "OCTAVO_CATALOGUE": str(folder / "catalogue.toml"),
            "OCTAVO_RUNPOD_API_KEY": KEY,
            "STRONG_KEY": STRONG_KEY,
            "OCTAVO_READ_SECONDS": "1.5",
        } | SELLING
        with beside(shared_stack, "shop", folder, settings, ["analytics"]) as stack:
            (shop := Shop(stack, gpu, twin, llm, catalogue)).reset()
            yield shop
            privacy.search(stack, STRONG_KEY)


@pytest.fixture
def shop(shared_shop):
    """Its engines are all up at the start of a test, and the invariants must hold at the end."""
    shared_shop.stack.wait_until_ready()
    eventually(lambda: set(shared_shop.states().values()) == {"up"}, "the engines to be up")
    yield shared_shop
    shared_shop.reset()
    shared_shop.stack.mend()
    invariants.hold(shared_shop.stack)
