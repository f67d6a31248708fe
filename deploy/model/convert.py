"""Writes a SmolLM2 checkpoint as the GGUF file that llama.cpp serves: convert.py FOLDER FILE."""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from numpy.typing import NDArray


def tensors(file: Path) -> dict[str, NDArray[np.float32]]:
    """Reads safetensors of bfloat16, which is the upper half of a float32."""
    data = file.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    found = {}
    for name, entry in json.loads(data[8:start]).items():
        if name == "__metadata__":
            continue
        if entry["dtype"] != "BF16":
            sys.exit(f"{file}: {name} is {entry['dtype']}, and only BF16 is read")
        first, end = entry["data_offsets"]
        halves = np.frombuffer(data, "<u2", (end - first) // 2, start + first)
        found[name] = (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])
    return found


def interleave(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """llama.cpp rotates neighbouring rows of a head, where the checkpoint pairs its two halves."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_tokenizer(out: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    kinds = gguf.TokenType
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types([kinds.CONTROL if token in special else kinds.NORMAL for token in tokens])
    out.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    out.add_add_bos_token(False)
    settings = json.loads((folder / "tokenizer_config.json").read_bytes())
    out.add_chat_template(settings["chat_template"])


def convert(folder: Path, file: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    out = gguf.GGUFWriter(file, "llama")
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(heads["q_proj"])
    out.add_head_count_kv(heads["k_proj"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    add_tokenizer(out, folder)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    q8 = gguf.GGMLQuantizationType.Q8_0
    for name, stored in tensors(folder / "model.safetensors").items():
        part = name.split(".")[-2]
        weights = interleave(stored, heads[part]) if part in heads else stored
        target = names.get_name(name, try_suffixes=(".weight",))
        if target is None:
            sys.exit(f"llama.cpp has no tensor for {name}")
        if weights.ndim == 1:
            out.add_tensor(target, weights)
        else:
            out.add_tensor(target, gguf.quantize(weights, q8), raw_dtype=q8)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
