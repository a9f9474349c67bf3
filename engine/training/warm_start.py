"""A network's first weights: GloVe vectors, and all that a parent model already knows."""

from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as F

from engine.networks.glove import fit_vectors, read_vectors
from engine.networks.model_folder import Model
from engine.networks.newgca import Config, NewGCA
from engine.networks.vocabulary import Vocabulary

_RARE_WORD_BIAS = -1.0


def first_network(config: Config, vocabulary: Vocabulary, replies: list[str], glove: Path | None) -> NewGCA:
    network = NewGCA(config)
    with torch.no_grad():
        network.embedding.weight.mul_(0.3).add_(_word_vectors(vocabulary, replies, config.embedding, glove))
    return network


@torch.no_grad()
def inherit(
    network: NewGCA, vocabulary: Vocabulary, parent: Model, replies: list[str], glove: Path | None
) -> None:
    """Copy the parent's weights. A new word starts where its GloVe vector puts it among the known ones."""
    weights = {name: value.cpu() for name, value in parent.network.state_dict().items()}
    rows = torch.tensor([parent.vocabulary.ids.get(piece, -1) for piece in vocabulary.pieces])
    embedding, bias, new = weights["embedding.weight"][rows], weights["output_bias"][rows], rows < 0
    if new.any():
        vectors = _word_vectors(vocabulary, replies, network.config.embedding, glove)
        likeness = (10 * vectors[new] @ vectors[~new].T).softmax(1)
        embedding[new] = likeness @ embedding[~new] + 0.5 * vectors[new]
        bias[new] = _RARE_WORD_BIAS
    network.load_state_dict(weights | {"embedding.weight": embedding, "output_bias": bias})


def _word_vectors(vocabulary: Vocabulary, replies: list[str], width: int, glove: Path | None) -> Tensor:
    if glove:
        vectors = read_vectors(glove, vocabulary, width)
    else:
        vectors = fit_vectors([vocabulary.encode(reply) for reply in replies], len(vocabulary), width)
    return F.normalize(vectors, dim=1)
