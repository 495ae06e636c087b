from decimal import Decimal

import pytest

from octavo_runtime.settings import BadSetting
from octavo_translation import catalogue
from octavo_translation.usage import Usage

GOOD = """
[engines.strong]
kind = "openai"
url = "https://llm.example/v1"
api_key_env = "STRONG_KEY"
cost = { input = "2", cached_input = "0.2", output = 8 }

[engines.gpu]
kind = "runpod"
url = "https://gpu.example/v2/abc"
languages = ["en:de", "de:English"]

[engines.here]
kind = "local"

[tiers.cheap]
price = "0.5"
translate = ["here", "gpu"]

[tiers.publish]
price = 40
read = ["strong"]
translate = ["strong"]
check = ["here"]
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    def load(text=None, **settings):
        if text is not None:
            settings["catalogue"] = tmp_path / "catalogue.toml"
            settings["catalogue"].write_bytes(text if isinstance(text, bytes) else text.encode())
        for name, value in settings.items():
            monkeypatch.setenv(f"OCTAVO_{name.upper()}", str(value))
        return catalogue.load()

    return load


@pytest.mark.parametrize("text", [GOOD, "\ufeff" + GOOD.replace("\n", "\r\n")], ids=["plain", "from Windows"])
def test_a_tier_offers_the_languages_that_all_its_steps_have(load, text):
    cheap, publish = load(text).offers
    assert (cheap.name, cheap.price, cheap.steps) == ("cheap", Decimal("0.5"), ("translate",))
    assert cheap.pairs == [("en", "de"), ("en", "fr"), ("en", "ro"), ("de", "en")]
    assert (publish.steps, publish.pairs) == (("read", "translate", "check"), None)


def test_a_refusal_names_the_tiers_that_would_do(load):
    refusal = load(GOOD).refusal
    assert refusal(None, "en", "ja") is refusal("cheap", None, "de-CH") is None
    assert refusal("cheap", "en", "ja") == "The tier cheap does not translate English to Japanese. Choose publish."
    assert refusal("gold", "en", "de") == "There is no tier 'gold'. Choose one of: cheap, publish."


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('kind = "runpod"', 'kind = "runpot"', "engines.gpu.kind: Input should be"),
        ('url = "https://gpu.example/v2/abc"', "", "engines.gpu: it needs a url"),
        ('kind = "runpod"', 'kind = "runpod"\nwindw = 3', "engines.gpu.windw: Extra"),
        ('kind = "runpod"', 'kind = "runpod"\nwindow = 0', "engines.gpu.window: "),
        ('kind = "runpod"', 'kind = "runpod"\nmodel = "m"', "engines.gpu: an engine of the kind runpod takes no model"),
        ('"de:English"', '"de:Klingonese"', "engines.gpu.languages: 'Klingonese' is not a language"),
        ('"STRONG_KEY"', '"sk-secret-123"', "engines.strong.api_key_env: "),
        ('kind = "openai"', 'kind = "openai"\ntemplate = "Translate."', "engines.strong.template: it needs {text}"),
        (
            'kind = "openai"',
            'kind = "openai"\ntemplate = "{text}"',
            "tiers.publish.read: the engine strong cannot read",
        ),
        ('check = ["here"]', 'edit = ["here"]', "tiers.publish.edit: the engine here cannot edit"),
        ('["here", "gpu"]', '["here", "gpo"]', "tiers.cheap.translate: there is no [engines.gpo]"),
        ('["here", "gpu"]', "[]", "tiers.cheap.translate: "),
        ("price = 40", "price = -1", "tiers.publish.price: "),
        ("[tiers.cheap]", '[tiers."very cheap"]', "tiers.very cheap: "),
        ("price = 40", "price = ", "line 21"),
    ],
)
def test_a_bad_catalogue_is_refused_and_the_entry_is_named(load, old, new, said):
    with pytest.raises(BadSetting) as refused:
        load(GOOD.replace(old, new))
    assert str(refused.value).startswith("OCTAVO_CATALOGUE: ") and said in str(refused.value)
    assert "sk-secret" not in str(refused.value)


def test_only_the_process_that_calls_the_engines_needs_their_keys_and_the_worker(load, monkeypatch):
    with pytest.raises(BadSetting, match=r"engines\.here needs .* OCTAVO_WORKER_URL"):
        load(GOOD).require_engines()
    with pytest.raises(BadSetting, match=r"engines\.strong\.api_key_env: STRONG_KEY is not set"):
        load(GOOD, worker_url="http://worker/v2/local").require_engines()
    monkeypatch.setenv("STRONG_KEY", "k")
    load(GOOD).require_engines()


def test_with_no_catalogue_the_settings_describe_one_engine(load):
    def described(made):
        (engine,) = made.engines.values()
        return engine.kind, engine.window, [(it.name, it.price, len(it.steps)) for it in made.offers]

    assert described(load()) == ("local", 32, [("standard", 10, 1)])
    assert load().pairs() == [("en", "de"), ("en", "fr"), ("en", "ro")]
    llm = load(llm_url="http://llm/v1", price_per_million_characters=7)
    assert (described(llm), llm.pairs()) == (("openai", 4, [("standard", 7, 1), ("publish", 21, 4)]), None)
    assert described(load(runpod_url="http://gpu/v2/a")) == ("runpod", 64, [("standard", 7, 1)])
    vllm = load(runpod_worker="vllm", runpod_window=5, language_pairs="de:en")
    assert (described(vllm), vllm.pairs()) == (("runpod-vllm", 5, [("standard", 7, 1)]), [("de", "en")])


def test_cached_tokens_cost_their_own_rate_and_thinking_costs_as_output(load):
    usage = Usage(milliseconds=1800)
    usage.count_tokens(
        {"prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 600}, "completion_tokens": 50}
    )
    usage.count_tokens({"prompt_tokens": 0, "completion_tokens": 10, "total_tokens": 50, "prompt_tokens_details": None})
    usage.count_tokens({"prompt_tokens": "many", "completion_tokens": -5})
    assert (usage.output_tokens, usage.reasoning_tokens) == (100, 40)
    assert load(GOOD).engines["strong"].cost.micros(usage) == 400 * 2 + 120 + 100 * 8
    assert catalogue.Cost(hour="0.72").micros(usage) == 360
