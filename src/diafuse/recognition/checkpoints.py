"""From a Whisper checkpoint as it is published, in the Transformers layout, to CTranslate2's.

CTranslate2's own converter needs PyTorch and Transformers, only to read the weights by name.
"""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from diafuse.dsp.units import Floats

SHARED_FILES = ("tokenizer.json", "preprocessor_config.json")  # the same in both layouts
WEIGHTS = "model.safetensors"
FILES = ("config.json", "generation_config.json", *SHARED_FILES, WEIGHTS)
TIMESTAMP_SECONDS = 0.02  # between timestamp tokens, which end the vocabulary


def convert(checkpoint: Path, folder: Path) -> None:
    """Write a checkpoint's model into an existing folder, with eight-bit weights."""
    config, generation = (json.loads((checkpoint / name).read_bytes()) for name in FILES[:2])
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    _set_weights(spec, load_file(checkpoint / WEIGHTS))
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())

    ids = Tokenizer.from_file(str(checkpoint / "tokenizer.json")).get_vocab()
    timestamps = [f"<|{step * TIMESTAMP_SECONDS:.2f}|>" for step in range(config["vocab_size"] - len(ids))]
    spec.register_vocabulary([*sorted(ids, key=ids.__getitem__), *timestamps])
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(folder))
    for name in SHARED_FILES:
        shutil.copyfile(checkpoint / name, folder / name)


def _set_weights(spec: WhisperSpec, weights: dict[str, Floats]) -> None:
    def linear(layer: Any, *names: str) -> None:
        """Several projections are stacked into one. Those of the keys have no bias."""
        parts = [weights[f"{name}.weight"] for name in names]
        biases = [weights.get(f"{name}.bias", np.zeros(len(parts[0]))) for name in names]
        layer.weight, layer.bias = (np.concatenate(each, dtype=np.float32) for each in (parts, biases))

    def norm(layer: Any, name: str) -> None:
        layer.gamma, layer.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def attention(layer: Any, name: str, *stacks: str) -> None:
        norm(layer.layer_norm, f"{name}_layer_norm")
        for projection, stack in zip(layer.linear, (*stacks, "out"), strict=True):
            linear(projection, *(f"{name}.{part}_proj" for part in stack.split()))

    for half, prefix in ((spec.encoder, "model.encoder"), (spec.decoder, "model.decoder")):
        half.position_encodings.encodings = weights[f"{prefix}.embed_positions.weight"]
        norm(half.layer_norm, f"{prefix}.layer_norm")
        for index, layer in enumerate(half.layer):
            name = f"{prefix}.layers.{index}"
            attention(layer.self_attention, f"{name}.self_attn", "q k v")
            if half is spec.decoder:
                attention(layer.attention, f"{name}.encoder_attn", "q", "k v")
            norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            linear(layer.ffn.linear_0, f"{name}.fc1")
            linear(layer.ffn.linear_1, f"{name}.fc2")
    linear(spec.encoder.conv1, "model.encoder.conv1")
    linear(spec.encoder.conv2, "model.encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights[
        "model.decoder.embed_tokens.weight"
    ]
