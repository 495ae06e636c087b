"""The engines that do model work, and the tiers that customers buy.

`load` reads the TOML file that OCTAVO_CATALOGUE names. With no file it makes a catalogue of one engine, `default`: the
endpoint at OCTAVO_RUNPOD_URL, else the server at OCTAVO_LLM_URL, else the worker at OCTAVO_WORKER_URL.
"""

import os
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from octavo_runtime.settings import BadSetting
from octavo_translation import languages
from octavo_translation.languages import Pairs
from octavo_translation.page import STEPS, Step
from octavo_translation.settings import SMALL_MODEL_PAIRS, CatalogueSettings, LanguageSettings, LlmSettings, read_pairs
from octavo_translation.usage import Usage

Kind = Literal["openai", "runpod", "runpod-vllm", "local"]

DEFAULT_ENGINE = "default"
DEFAULT_TIER = "standard"
_WINDOWS: dict[Kind, int] = {"openai": 4, "runpod": 64, "runpod-vllm": 64, "local": 32}
_CHAT_FIELDS = {"model", "options", "characters", "template"}
_FIELDS_OF: dict[Kind, set[str]] = {
    "openai": {*_CHAT_FIELDS, "timeout_seconds", "chat"},
    "runpod-vllm": _CHAT_FIELDS,
    "runpod": set(),
    "local": set(),
}


def _pairs(given: object) -> object:
    return read_pairs(",".join(map(str, given)) if isinstance(given, list) else str(given))


def _template(text: str) -> str:
    try:
        filled = text.format(source="", target="", source_code="", target_code="", text="\0")
    except (KeyError, IndexError, AttributeError, ValueError):
        raise ValueError("only {source}, {target}, {source_code}, {target_code} and {text} can be filled in") from None
    if "\0" not in filled:
        raise ValueError("it needs {text}, where the paragraph goes")
    return text


Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,39}$")]
Dollars = Annotated[Decimal, Field(ge=0, le=100_000)]


class _Entry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Cost(_Entry):
    """What an engine costs its operator, in USD: for a million tokens, and for an hour of running."""

    input: Dollars = Decimal(0)
    cached_input: Dollars | None = None
    output: Dollars = Decimal(0)
    hour: Decimal = Field(Decimal(0), ge=0, le=1_000_000)

    def micros(self, usage: Usage) -> Decimal:
        """Not rounded, since one call can cost less than a millionth of a dollar."""
        cached = self.input if self.cached_input is None else self.cached_input
        return (
            (usage.input_tokens - usage.cached_tokens) * self.input
            + usage.cached_tokens * cached
            + usage.output_tokens * self.output
            + usage.milliseconds * self.hour * 1000 / 3600
        )


class Engine(_Entry):
    kind: Kind
    url: str | None = Field(None, pattern=r"^https?://[^/\s]+\S*$")
    api_key_env: str | None = Field(None, pattern=r"^[A-Za-z_]\w*$")
    window: int = Field(0, ge=1, le=10_000)
    pool: Name | None = None
    provider: str | None = Field(None, min_length=1, max_length=200)
    """Who runs it, and so sees the text, as customers are told."""
    languages: Annotated[Pairs | None, BeforeValidator(_pairs)] = None
    """None means any pair."""
    cost: Cost = Cost()
    model: str | None = None
    options: dict[str, Any] = Field(default_factory=dict)
    characters: int = Field(3000, ge=200)
    timeout_seconds: float = Field(300, gt=0)
    template: Annotated[str, AfterValidator(_template)] | None = None
    """The fixed prompt of a model that can only translate."""
    chat: bool = True
    """False sends the template to `/completions`, for a model that has no chat template."""

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        if unsuited := sorted(self.model_fields_set & _FIELDS_OF["openai"] - _FIELDS_OF[self.kind]):
            raise ValueError(f"an engine of the kind {self.kind} takes no {', '.join(unsuited)}")
        if self.url is None and self.kind != "local":
            raise ValueError("it needs a url")
        if not self.chat and not self.template:
            raise ValueError("chat = false needs a template")
        return self

    def can(self, step: Step) -> bool:
        if self.template:
            return step == "translate"
        return self.kind != "local" or step in ("translate", "check")

    def pairs(self, step: Step) -> Pairs | None:
        """The local worker checks with a multilingual model, whatever its small model translates."""
        return None if self.kind == "local" and step == "check" else self.languages

    def run_by(self) -> str | None:
        """None if it is on the operator's own machines, as far as its address shows."""
        host = urlsplit(self.url or "").hostname or ""
        if self.provider or self.kind == "local":
            return self.provider
        if host.endswith(("runpod.ai", "runpod.net")):
            return "RunPod"
        try:
            return host if ip_address(host).is_global else None
        except ValueError:
            return host if "." in host and not host.endswith((".local", ".internal", ".svc")) else None

    def api_key(self) -> str:
        return os.environ.get(self.api_key_env or "", "").strip()


class Tier(_Entry):
    price: Dollars
    """For a million characters; so also millionths of a dollar for one."""
    description: str = Field("", max_length=500)
    read: list[Name] = Field(default_factory=list)
    translate: list[Name] = Field(min_length=1)
    edit: list[Name] = Field(default_factory=list)
    check: list[Name] = Field(default_factory=list)

    def engines(self, step: Step) -> list[str]:
        """In order of preference."""
        return list(getattr(self, step))


@dataclass(frozen=True)
class Offer:
    """A tier as a customer sees it."""

    name: str
    price: Decimal
    description: str = ""
    steps: tuple[Step, ...] = ("translate",)
    pairs: Pairs | None = None
    """Those for which every step has an engine. None means any pair."""

    def covers(self, source: str | None, target: str) -> bool:
        return languages.offered(self.pairs, source, target)


class Catalogue(_Entry):
    engines: dict[Name, Engine] = Field(min_length=1)
    tiers: dict[Name, Tier] = Field(min_length=1)
    from_file: bool = Field(True, exclude=True)

    @model_validator(mode="after")
    def _tiers_can_run(self) -> Self:
        for name, tier in self.tiers.items():
            for step in STEPS:
                for engine in tier.engines(step):
                    if engine not in self.engines:
                        raise ValueError(f"tiers.{name}.{step}: there is no [engines.{engine}]")
                    if not self.engines[engine].can(step):
                        raise ValueError(f"tiers.{name}.{step}: the engine {engine} cannot {step}; name an LLM")
        return self

    @cached_property
    def offers(self) -> list[Offer]:
        """The first is the default."""
        return [self._offer(name, tier) for name, tier in self.tiers.items()]

    def pairs(self) -> Pairs | None:
        """Those that any tier offers. None means any pair."""
        return _union([offer.pairs for offer in self.offers])

    def refusal(self, tier: str | None, source: str | None, target: str) -> str | None:
        """Why this translation is not on offer, or None if it is. With no tier, any tier will do."""
        if tier is not None and tier not in self.tiers:
            return f"There is no tier {tier[:40]!r}. Choose one of: {', '.join(self.tiers)}."
        if refusal := languages.refusal(self.pairs(), source, target):
            return refusal
        able = [offer.name for offer in self.offers if offer.covers(source, target)]
        if tier is None or tier in able:
            return None
        return f"The tier {tier} does not translate {languages.pair_name(source, target)}. Choose {' or '.join(able)}."

    def steps_of(self, engine: str) -> list[Step]:
        return [step for step in STEPS if any(engine in tier.engines(step) for tier in self.tiers.values())]

    def require_engines(self) -> None:
        """For a process that calls the engines. The others need neither their keys nor the worker's address."""
        for name, engine in self.engines.items():
            if engine.url is None and not self.from_file:
                raise BadSetting(
                    "There is no engine. Set OCTAVO_RUNPOD_URL, OCTAVO_LLM_URL, OCTAVO_WORKER_URL or OCTAVO_CATALOGUE."
                )
            if engine.url is None:
                raise BadSetting(f"OCTAVO_CATALOGUE: engines.{name} needs the worker's address. Set OCTAVO_WORKER_URL.")
        self.require_keys()

    def require_keys(self) -> None:
        for name, engine in self.engines.items():
            if self.from_file and engine.kind != "local" and engine.api_key_env and not engine.api_key():
                raise BadSetting(f"OCTAVO_CATALOGUE: engines.{name}.api_key_env: {engine.api_key_env} is not set.")

    def _offer(self, name: str, tier: Tier) -> Offer:
        steps = tuple(step for step in STEPS if tier.engines(step))
        each = [_union([self.engines[engine].pairs(step) for engine in tier.engines(step)]) for step in steps]
        pairs = _union([pairs for pairs in each if pairs is not None] or [None])
        if pairs is not None:
            pairs = [pair for pair in pairs if all(languages.offered(step, *pair) for step in each)]
        return Offer(name, tier.price, tier.description, steps, pairs)


def _union(lists: Sequence[Pairs | None]) -> Pairs | None:
    return None if None in lists else list(dict.fromkeys(pair for pairs in lists for pair in pairs or ()))


def load() -> Catalogue:
    """Raises `BadSetting`, which names the entry at fault."""
    settings = CatalogueSettings.load()
    return read(settings.catalogue, settings) if settings.catalogue else _from_settings(settings)


def read(path: Path, settings: CatalogueSettings | None = None) -> Catalogue:
    try:
        given = tomllib.loads(path.expanduser().read_text(encoding="utf-8-sig"))
        catalogue = Catalogue.model_validate(given | {"from_file": True})
    except OSError as error:
        raise BadSetting(f"OCTAVO_CATALOGUE: {path} cannot be read ({error.strerror}).") from None
    except ValidationError as error:
        # Not the values: an operator may have put a key where the name of its variable belongs.
        places = (".".join(str(part) for part in it["loc"] if part != "[key]") for it in error.errors())
        reasons = (it["msg"].removeprefix("Value error, ") for it in error.errors())
        lines = (": ".join(filter(None, ("OCTAVO_CATALOGUE", *it))) for it in zip(places, reasons, strict=True))
        raise BadSetting(os.linesep.join(lines)) from None
    except ValueError as error:
        raise BadSetting(f"OCTAVO_CATALOGUE: {path} is not TOML in UTF-8: {error}") from None
    settings = settings or CatalogueSettings.load()
    engines = {name: _with_defaults(engine, settings) for name, engine in catalogue.engines.items()}
    catalogue = catalogue.model_copy(update={"engines": engines})
    for offer in catalogue.offers:
        if offer.pairs == []:
            raise BadSetting(f"OCTAVO_CATALOGUE: tiers.{offer.name}: its steps have no language pair in common.")
    return catalogue


def _with_defaults(engine: Engine, settings: CatalogueSettings) -> Engine:
    defaults: dict[str, object] = {"window": _WINDOWS[engine.kind]}
    if engine.kind == "local":
        pairs = LanguageSettings.load().language_pairs
        defaults |= {
            "url": settings.worker_url,
            "api_key_env": "OCTAVO_RUNPOD_API_KEY",
            "languages": read_pairs(pairs) if pairs else SMALL_MODEL_PAIRS,
        }
    return engine.model_copy(update={key: it for key, it in defaults.items() if key not in engine.model_fields_set})


def _from_settings(settings: CatalogueSettings) -> Catalogue:
    entry: dict[str, object] = {"kind": "local"}
    offer = LanguageSettings.load()
    window, price = settings.runpod_window, settings.price_per_million_characters
    tiers = {DEFAULT_TIER: Tier(price=price, description="Translated once, page by page.", translate=[DEFAULT_ENGINE])}
    if offer.runpod_url:
        entry = {"kind": "runpod", "url": offer.runpod_url, "api_key_env": "OCTAVO_RUNPOD_API_KEY"}
        if settings.runpod_worker == "vllm":
            entry |= {"kind": "runpod-vllm", "characters": settings.vllm_characters}
    elif offer.llm_url:
        llm = LlmSettings.load()
        entry, window = llm_entry(llm), min(llm.llm_concurrency, window or llm.llm_concurrency)
        description = "Read first for its people and terms, then translated, edited and checked."
        steps: dict[str, Any] = {step: [DEFAULT_ENGINE] for step in STEPS}
        tiers["publish"] = Tier.model_construct(price=3 * price, description=description, **steps)
    optional = {"window": window, "languages": offer.language_pairs}
    entry |= {key: value for key, value in optional.items() if value} | {"cost": {"hour": settings.gpu_hour_price}}
    engine = _with_defaults(Engine.model_validate(entry), settings)
    return Catalogue(engines={DEFAULT_ENGINE: engine}, tiers=tiers, from_file=False)


def llm_entry(llm: LlmSettings) -> dict[str, object]:
    """The OCTAVO_LLM_ settings as an entry of the catalogue."""
    return {
        "kind": "openai",
        "url": llm.llm_url,
        "api_key_env": "OCTAVO_LLM_API_KEY",
        "window": llm.llm_concurrency,
        "model": llm.llm_model,
        "options": llm.llm_options,
        "characters": llm.llm_characters,
        "timeout_seconds": llm.llm_timeout_seconds,
    }
