"""BERT's forward pass, read from a Hugging Face folder.

Importing transformers for this took longer than all the rest of the engine's start. The modules are named
as in its files, and a test holds results and gradients equal to its own.
"""

import json
from dataclasses import dataclass, fields
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from engine.records import EngineError

_KIND = {
    "model_type": "bert",
    "hidden_act": "gelu",
    "position_embedding_type": "absolute",
    "is_decoder": False,
}


@dataclass(frozen=True)
class BertConfig:
    vocab_size: int
    max_position_embeddings: int
    type_vocab_size: int
    hidden_size: int
    intermediate_size: int
    num_hidden_layers: int
    num_attention_heads: int
    layer_norm_eps: float


class Bert(nn.Module):
    def __init__(self, config: BertConfig) -> None:
        super().__init__()
        self.config, self.embeddings = config, _Embeddings(config)
        self.encoder = nn.ModuleDict(
            {"layer": nn.ModuleList(_Layer(config) for _ in range(config.num_hidden_layers))}
        )

    @property
    def layers(self) -> nn.ModuleList:
        return self.encoder["layer"]  # type: ignore[return-value]

    def forward(self, ids: Tensor, segments: Tensor, is_token: Tensor) -> Tensor:
        """Turn ids, their segments and the mask of real tokens, each [B, T], into states [B, T, D]."""
        packing = _Packing(is_token)
        states = packing.pack(self.embeddings(ids, segments))
        for layer in self.layers:
            states = layer(states, packing)
        return packing.unpack(states)


def load_bert(folder: Path) -> Bert:
    settings = json.loads((folder / "config.json").read_bytes())
    for name, needed in _KIND.items():
        if (found := settings.get(name, needed)) != needed:
            raise EngineError(
                f"{folder} is not a BERT-type sentence encoder: its {name} is {found}, not {needed}."
            )
    with torch.device("meta"):  # neither time nor random numbers are spent on weights that are replaced
        bert = Bert(BertConfig(*(settings[field.name] for field in fields(BertConfig))))
    weights = {
        name.removeprefix("bert."): each for name, each in load_file(folder / "model.safetensors").items()
    }
    bert.load_state_dict({name: weights[name] for name in bert.state_dict()}, assign=True)
    return bert


class _Packing:
    """Moves states between a padded batch [B, T, D], which only attention needs, and its tokens [N, D]."""

    def __init__(self, is_token: Tensor) -> None:
        self.mask, tokens = is_token[:, None, None, :], is_token.flatten().nonzero()[:, 0]
        self._tokens = F.pad(
            tokens, (0, -len(tokens) % 8)
        )  # few distinct sizes keep the CPU's kernels cached
        self._rows = (is_token.flatten().cumsum(0) - 1).view_as(is_token)

    def pack(self, states: Tensor) -> Tensor:
        return states.flatten(0, 1).index_select(0, self._tokens)

    def unpack(self, states: Tensor) -> Tensor:
        return F.embedding(self._rows, states)


class _Embeddings(nn.Module):
    def __init__(self, config: BertConfig) -> None:
        super().__init__()
        self.word_embeddings, self.position_embeddings, self.token_type_embeddings = (
            nn.Embedding.from_pretrained(torch.empty(rows, config.hidden_size), freeze=False)
            for rows in (config.vocab_size, config.max_position_embeddings, config.type_vocab_size)
        )
        self.LayerNorm = nn.LayerNorm(config.hidden_size, config.layer_norm_eps)

    def forward(self, ids: Tensor, segments: Tensor) -> Tensor:
        places = self.position_embeddings.weight[: ids.shape[1]]
        return self.LayerNorm(self.word_embeddings(ids) + self.token_type_embeddings(segments) + places)


class _Layer(nn.Module):
    def __init__(self, config: BertConfig) -> None:
        super().__init__()
        self.attention = nn.ModuleDict(
            {"self": _Attention(config), "output": _Added(config.hidden_size, config)}
        )
        self.intermediate = nn.ModuleDict({"dense": nn.Linear(config.hidden_size, config.intermediate_size)})
        self.output = _Added(config.intermediate_size, config)

    def forward(self, states: Tensor, packing: _Packing) -> Tensor:
        states = self.attention["output"](self.attention["self"](states, packing), states)
        return self.output(F.gelu(self.intermediate["dense"](states)), states)


class _Attention(nn.Module):
    def __init__(self, config: BertConfig) -> None:
        super().__init__()
        self.heads = config.num_attention_heads
        self.query, self.key, self.value = (
            nn.Linear(config.hidden_size, config.hidden_size) for _ in range(3)
        )

    def forward(self, states: Tensor, packing: _Packing) -> Tensor:
        query, key, value = (  # [B, heads, T, D / heads]
            packing.unpack(part(states)).unflatten(2, (self.heads, -1)).transpose(1, 2)
            for part in (self.query, self.key, self.value)
        )
        found = F.scaled_dot_product_attention(query, key, value, packing.mask)
        return packing.pack(found.transpose(1, 2).flatten(2))


class _Added(nn.Module):
    """A projection, added to the states that it came from."""

    def __init__(self, width: int, config: BertConfig) -> None:
        super().__init__()
        self.dense = nn.Linear(width, config.hidden_size)
        self.LayerNorm = nn.LayerNorm(config.hidden_size, config.layer_norm_eps)

    def forward(self, found: Tensor, states: Tensor) -> Tensor:
        return self.LayerNorm(self.dense(found) + states)
