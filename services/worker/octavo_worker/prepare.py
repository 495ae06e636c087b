"""Gets the small model ready, before the worker starts or while its image is built."""

import json
import sys
from pathlib import Path

from octavo_programs import DownloadFailed, cached
from octavo_runtime.settings import BadSetting
from octavo_worker.settings import LlmSettings, SmallModelSettings

TOKENIZER = "spiece.model"
_RECIPE = "int8, aligned on the last layer but one"


class ModelUnavailable(DownloadFailed):
    """The message says why, and what to do."""


def prepare() -> None:
    if not LlmSettings.load().llm_url:
        model_folder(SmallModelSettings.load().model)


def model_folder(model: str) -> Path:
    """The model as a CTranslate2 folder. Once it is cached, this needs no network."""
    given = Path(model).expanduser()
    if not given.is_dir():
        return cached("model", f"{model} {_RECIPE}", lambda folder: _convert(model, _download(model), folder))
    if not (given / TOKENIZER).exists():
        raise ModelUnavailable(f"OCTAVO_MODEL: {given} has no {TOKENIZER}. Copy it there from the original model.")
    if (given / "model.bin").exists():
        return given
    changed = max(file.stat().st_mtime_ns for file in given.iterdir())
    return cached("model", f"{given.resolve()} {changed} {_RECIPE}", lambda folder: _convert(model, given, folder))


def _download(model: str) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    print(f"Downloading the model {model} from Hugging Face (first use only)", file=sys.stderr, flush=True)
    try:
        config = Path(hf_hub_download(model, "config.json"))
        hf_hub_download(model, TOKENIZER)
        try:
            hf_hub_download(model, "model.safetensors")
        except RemoteEntryNotFoundError:
            index = Path(hf_hub_download(model, "model.safetensors.index.json"))
            for shard in set(json.loads(index.read_text())["weight_map"].values()):
                hf_hub_download(model, shard)
    except Exception as error:
        raise ModelUnavailable(
            f"Could not download the model {model} ({type(error).__name__}). Check the network (and HTTPS_PROXY, if "
            f"you need one), the free disk space, and that OCTAVO_MODEL names a folder or a T5-family model with "
            f"{TOKENIZER} and safetensors weights. Or set OCTAVO_LLM_URL to translate with an LLM."
        ) from error
    return config.parent


def _convert(model: str, source: Path, folder: Path) -> None:
    from octavo_worker.small_model.conversion import convert

    print(f"Converting {model} for CTranslate2", file=sys.stderr, flush=True)
    try:
        convert(source, folder)
    except Exception as error:
        raise ModelUnavailable(
            f"Could not convert {model} ({type(error).__name__}: {error}). OCTAVO_MODEL must name a T5-family model "
            "with float32 or float16 safetensors weights, or a folder made by ct2-transformers-converter."
        ) from error


if __name__ == "__main__":
    try:
        prepare()
    except (BadSetting, ModelUnavailable) as problem:
        sys.exit(str(problem))
