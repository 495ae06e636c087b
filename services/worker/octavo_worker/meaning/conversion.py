"""Turns a BERT checkpoint with XLM-RoBERTa's vocabulary into a CTranslate2 encoder."""

from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import Activation, EmbeddingsMerge, TransformerEncoderModelSpec, TransformerEncoderSpec
from sentencepiece import SentencePieceProcessor

from octavo_worker import checkpoints
from octavo_worker.checkpoints import Weights
from octavo_worker.tokenizer_files import ENCODER_TOKENIZER

# The checkpoint's first rows. The tokenizer's own list starts with three of them, in another order.
_SPECIAL_TOKENS = ["<s>", "<pad>", "</s>", "<unk>"]


def convert(source: Path, folder: Path) -> None:
    config, weights = checkpoints.load(source)
    if (config["model_type"], config["hidden_act"]) != ("bert", "gelu"):
        raise ValueError(f"it is a {config['model_type']} model with {config['hidden_act']} activation")
    encoder = TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=EmbeddingsMerge.ADD,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights["embeddings.word_embeddings.weight"]
    encoder.embeddings[1].weight = weights["embeddings.token_type_embeddings.weight"]
    encoder.position_encodings.encodings = weights["embeddings.position_embeddings.weight"]
    _fill_norm(encoder.layernorm_embedding, weights, "embeddings")
    for index, layer in enumerate(encoder.layer):
        block, attention = f"encoder.layer.{index}", layer.self_attention
        fused = [f"{block}.attention.self.{name}" for name in ("query", "key", "value")]
        _fill_linear(attention.linear[0], weights, fused)
        _fill_linear(attention.linear[1], weights, [f"{block}.attention.output.dense"])
        _fill_norm(attention.layer_norm, weights, f"{block}.attention.output")
        _fill_linear(layer.ffn.linear_0, weights, [f"{block}.intermediate.dense"])
        _fill_linear(layer.ffn.linear_1, weights, [f"{block}.output.dense"])
        _fill_norm(layer.ffn.layer_norm, weights, f"{block}.output")

    tokenizer = SentencePieceProcessor(model_file=str(source / ENCODER_TOKENIZER))
    vocabulary = _SPECIAL_TOKENS + tokenizer.id_to_piece(list(range(3, len(tokenizer))))
    vocabulary += [f"<extra_id_{index}>" for index in range(config["vocab_size"] - len(vocabulary))]
    spec = TransformerEncoderModelSpec(encoder)
    spec.register_vocabulary(vocabulary)
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    checkpoints.save(spec, source / ENCODER_TOKENIZER, folder)


def _fill_linear(linear: Any, weights: Weights, fused: list[str]) -> None:
    linear.weight = np.concatenate([weights[f"{name}.weight"] for name in fused])
    linear.bias = np.concatenate([weights[f"{name}.bias"] for name in fused])


def _fill_norm(norm: Any, weights: Weights, block: str) -> None:
    norm.gamma, norm.beta = weights[f"{block}.LayerNorm.weight"], weights[f"{block}.LayerNorm.bias"]
