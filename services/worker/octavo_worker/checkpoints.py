"""Reads a Hugging Face checkpoint and writes a CTranslate2 model, with no PyTorch."""

import json
import shutil
from pathlib import Path
from typing import Any

from ctranslate2.specs import ModelSpec
from safetensors.numpy import load_file

Weights = dict[str, Any]


def load(source: Path) -> tuple[dict[str, Any], Weights]:
    """Its configuration and its weights."""
    weights = {name: array for file in source.glob("*.safetensors") for name, array in load_file(file).items()}
    return json.loads((source / "config.json").read_text()), weights


def save(spec: ModelSpec, tokenizer: Path, folder: Path) -> None:
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(folder))
    shutil.copyfile(tokenizer, folder / tokenizer.name)
