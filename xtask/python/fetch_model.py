"""Downloads SmolLM2-135M-Instruct, and writes it as a GGUF file with Q8_0 weights."""

import hashlib
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SHA256 = {
    "config.json": "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a",
    "tokenizer.json": "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
    "model.safetensors": "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",
}


def download(name: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        contents = Path(hf_hub_download(MODEL, name, local_dir=folder)).read_bytes()
    digest = hashlib.sha256(contents).hexdigest()
    if digest != SHA256[name]:
        sys.exit(f"{MODEL}/{name} has the SHA-256 {digest}, not {SHA256[name]}")
    return contents


def add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])


def add_vocabulary(writer: gguf.GGUFWriter, tokenizer: dict[str, Any]) -> None:
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kind = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kind.CONTROL if it in special else kind.NORMAL for it in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_add_bos_token(False)


def interleave(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """The model rotates a head's two halves against each other; llama.cpp rotates neighbours."""
    halves = weights.reshape(heads, 2, -1, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)


def add_tensors(writer: gguf.GGUFWriter, config: dict[str, Any], archive: bytes) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    types = gguf.GGMLQuantizationType
    for name, tensor in sorted(safetensors.deserialize(archive), key=lambda pair: pair[0]):
        stored = np.frombuffer(tensor["data"], np.uint8)
        weights = gguf.dequantize(stored, types.BF16).reshape(tensor["shape"])
        if (role := name.split(".")[-2]) in heads:
            weights = interleave(weights, heads[role])
        kind = types.Q8_0 if weights.ndim == 2 else types.F32
        new_name = names[name.removesuffix(".weight")] + ".weight"
        writer.add_tensor(new_name, gguf.quantize(weights, kind), raw_dtype=kind)


def main(path: str) -> None:
    writer = gguf.GGUFWriter(path, "llama")
    config = json.loads(download("config.json"))
    add_shape(writer, config)
    add_vocabulary(writer, json.loads(download("tokenizer.json")))
    add_tensors(writer, config, download("model.safetensors"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(sys.argv[1])
