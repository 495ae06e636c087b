"""Gets the worker's models ready, before the worker starts or while its image is built."""

import importlib
import json
import sys
from dataclasses import dataclass
from pathlib import Path

from octavo_programs import DownloadFailed, cached
from octavo_runtime.settings import BadSetting
from octavo_translation import catalogue
from octavo_worker.meaning.settings import MeaningSettings
from octavo_worker.settings import LlmSettings, SmallModelSettings
from octavo_worker.tokenizer_files import ENCODER_TOKENIZER, TOKENIZER


@dataclass(frozen=True)
class ModelKind:
    setting: str
    family: str
    tokenizer: str
    """The name of its SentencePiece file."""
    converter: str
    """The module whose `convert` makes the CTranslate2 folder. It is slow to import."""
    recipe: str
    """Part of the cache's key: change it when the converter's output changes."""
    alternative: str = ""


TRANSLATOR = ModelKind(
    "OCTAVO_MODEL",
    "T5-family model",
    TOKENIZER,
    "octavo_worker.small_model.conversion",
    "int8, aligned on the last layer but one",
    " Or set OCTAVO_LLM_URL to translate with an LLM.",
)
ENCODER = ModelKind(
    "OCTAVO_MEANING_MODEL",
    "BERT sentence-embedding model",
    ENCODER_TOKENIZER,
    "octavo_worker.meaning.conversion",
    "int8 encoder",
)


class ModelUnavailable(DownloadFailed):
    """The message says why, and what to do."""


def prepare(*, every: bool = False) -> None:
    """An image needs `every`, since it is built without the catalogue that will send it work."""
    if not LlmSettings.load().llm_url:
        model_folder(SmallModelSettings.load().model)
        if every or _checks_locally(catalogue.load()):
            model_folder(MeaningSettings.load().meaning_model, ENCODER)


def _checks_locally(listed: catalogue.Catalogue) -> bool:
    return any(it.kind == "local" and "check" in listed.steps_of(name) for name, it in listed.engines.items())


def model_folder(model: str, kind: ModelKind = TRANSLATOR) -> Path:
    """The model as a CTranslate2 folder. Once it is cached, this needs no network."""
    given = Path(model).expanduser()
    if not given.is_dir():
        return cached(
            "model", f"{model} {kind.recipe}", lambda folder: _convert(model, kind, _download(model, kind), folder)
        )
    if not (given / kind.tokenizer).exists():
        raise ModelUnavailable(
            f"{kind.setting}: {given} has no {kind.tokenizer}. Copy it there from the original model."
        )
    if (given / "model.bin").exists():
        return given
    changed = max(file.stat().st_mtime_ns for file in given.iterdir())
    return cached(
        "model", f"{given.resolve()} {changed} {kind.recipe}", lambda folder: _convert(model, kind, given, folder)
    )


def _download(model: str, kind: ModelKind) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    print(f"Downloading the model {model} from Hugging Face (first use only)", file=sys.stderr, flush=True)
    try:
        config = Path(hf_hub_download(model, "config.json"))
        hf_hub_download(model, kind.tokenizer)
        try:
            hf_hub_download(model, "model.safetensors")
        except RemoteEntryNotFoundError:
            index = Path(hf_hub_download(model, "model.safetensors.index.json"))
            for shard in set(json.loads(index.read_text())["weight_map"].values()):
                hf_hub_download(model, shard)
    except Exception as error:
        raise ModelUnavailable(
            f"Could not download the model {model} ({type(error).__name__}). Check the network (and HTTPS_PROXY, if "
            f"you need one), the free disk space, and that {kind.setting} names a folder or a {kind.family} with "
            f"{kind.tokenizer} and safetensors weights.{kind.alternative}"
        ) from error
    return config.parent


def _convert(model: str, kind: ModelKind, source: Path, folder: Path) -> None:
    print(f"Converting {model} for CTranslate2", file=sys.stderr, flush=True)
    try:
        importlib.import_module(kind.converter).convert(source, folder)
    except Exception as error:
        raise ModelUnavailable(
            f"Could not convert {model} ({type(error).__name__}: {error}). {kind.setting} must name a {kind.family} "
            "with float32 or float16 safetensors weights, or a folder made by ct2-transformers-converter."
        ) from error


if __name__ == "__main__":
    try:
        prepare()
    except (BadSetting, ModelUnavailable) as problem:
        sys.exit(str(problem))
