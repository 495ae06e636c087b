"""Turns a T5 checkpoint into a CTranslate2 model. CTranslate2's own converter would need PyTorch."""

from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import Activation, TransformerSpec
from sentencepiece import SentencePieceProcessor

from octavo_worker import checkpoints
from octavo_worker.checkpoints import Weights
from octavo_worker.tokenizer_files import TOKENIZER

_ACTIVATIONS = {"relu": Activation.RELU, "gated-gelu": Activation.GELUTanh, "gated-silu": Activation.SWISH}


def convert(source: Path, folder: Path) -> None:
    config, weights = checkpoints.load(source)
    feed_forward = config.get("feed_forward_proj", "relu")
    decoder_layers = config.get("num_decoder_layers") or config["num_layers"]
    spec = TransformerSpec.from_config(
        (config["num_layers"], decoder_layers),
        config["num_heads"],
        pre_norm=True,
        activation=_ACTIVATIONS[feed_forward],
        ffn_glu=feed_forward.startswith("gated"),
        relative_attention_bias=True,
        rms_norm=True,
        # The mean of this layer's heads follows the words best.
        alignment_layer=decoder_layers - 2,
        alignment_heads=0,
    )
    shared = weights.get("shared.weight", weights.get("decoder.embed_tokens.weight"))
    assert shared is not None, "the checkpoint has no embeddings"
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = shared
    if config.get("tie_word_embeddings", True):
        spec.decoder.projection.weight = shared
        spec.decoder.scale_outputs = config["d_model"] ** -0.5
    else:
        spec.decoder.projection.weight = weights["lm_head.weight"]
    for side in ("encoder", "decoder"):
        _fill_stack(getattr(spec, side), side, weights, config.get("relative_attention_max_distance", 128))

    tokenizer = SentencePieceProcessor(model_file=str(source / TOKENIZER))
    vocabulary = [tokenizer.id_to_piece(index) for index in range(len(tokenizer))]
    vocabulary += [f"<extra_id_{index}>" for index in range(len(shared) - len(vocabulary))]
    spec.register_source_vocabulary(vocabulary)
    spec.register_target_vocabulary(vocabulary)
    spec.config.bos_token = spec.config.decoder_start_token = vocabulary[config["decoder_start_token_id"]]
    spec.config.layer_norm_epsilon = config["layer_norm_epsilon"]
    checkpoints.save(spec, source / TOKENIZER, folder)


def _fill_stack(stack: Any, side: str, weights: Weights, most_distance: int) -> None:
    stack.scale_embeddings = False
    stack.layer_norm.gamma = weights[f"{side}.final_layer_norm.weight"]
    for index, layer in enumerate(stack.layer):
        block = f"{side}.block.{index}.layer"
        _fill_attention(layer.self_attention, weights, f"{block}.0", "SelfAttention", ("qkv", "o"))
        # T5 stores the position bias once, in the first block.
        bias = weights[f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
        layer.self_attention.relative_attention_bias = bias
        layer.self_attention.relative_attention_max_distance = np.int32(most_distance)
        if side == "decoder":
            _fill_attention(layer.attention, weights, f"{block}.1", "EncDecAttention", ("q", "kv", "o"))
        last = f"{block}.{2 if side == 'decoder' else 1}"
        layer.ffn.layer_norm.gamma = weights[f"{last}.layer_norm.weight"]
        gated = hasattr(layer.ffn, "linear_0_noact")
        inputs = {"linear_0": "wi_0", "linear_0_noact": "wi_1"} if gated else {"linear_0": "wi"}
        for linear, name in (inputs | {"linear_1": "wo"}).items():
            getattr(layer.ffn, linear).weight = weights[f"{last}.DenseReluDense.{name}.weight"]


def _fill_attention(attention: Any, weights: Weights, layer: str, kind: str, fused: tuple[str, ...]) -> None:
    attention.queries_scale = 1.0
    attention.layer_norm.gamma = weights[f"{layer}.layer_norm.weight"]
    for linear, names in zip(attention.linear, fused, strict=True):
        linear.weight = np.concatenate([weights[f"{layer}.{kind}.{name}.weight"] for name in names])
