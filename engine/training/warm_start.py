"""A network's first weights: GloVe vectors (Pennington et al. 2014), and all that a parent model knows."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from engine.networks.model_folder import Model
from engine.networks.newgca import Config, NewGCA
from engine.networks.vocabulary import PAD, Vocabulary
from engine.records import EngineError

_RARE_WORD_BIAS = -1.0  # a word that the parent lacks starts out unlikely
WINDOW = 5  # tokens on each side, within which two count as meeting
FULL_WEIGHT_COUNT = 30.0  # GloVe's x_max: pairs that meet less often weigh less
STEPS = 40  # few, as the vectors are only a start for training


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
    network.load_state_dict(
        network.state_dict() | weights | {"embedding.weight": embedding, "output_bias": bias}
    )


def _word_vectors(vocabulary: Vocabulary, replies: list[str], width: int, glove: Path | None) -> Tensor:
    if glove:
        vectors = read_vectors(glove, vocabulary, width)
    else:
        vectors = fit_vectors([vocabulary.encode(reply) for reply in replies], len(vocabulary), width)
    return F.normalize(vectors, dim=1)


def fit_vectors(texts: Sequence[list[int]], size: int, width: int) -> Tensor:
    """Fit vectors [size, width] whose dot products follow the logarithm of how often two tokens meet."""
    counts = _cooccurrences(texts, size)
    weight, target = (counts / FULL_WEIGHT_COUNT).clamp(max=1) ** 0.75, counts.clamp(min=1e-3).log()
    # The last two columns carry the biases. A vocabulary this small is fastest as one dense matrix.
    left, right = (torch.randn(size, width + 2) * 0.05 for _ in range(2))
    optimiser = torch.optim.Adam([left, right], lr=0.04)
    for _ in range(STEPS):
        left[:, -1], right[:, -2] = 1, 1
        error = (left @ right.T).sub_(target).mul_(weight)
        left.grad, right.grad = error @ right, error.T @ left
        optimiser.step()
    return (left + right)[:, :width]


def read_vectors(path: Path, vocabulary: Vocabulary, width: int) -> Tensor:
    """Read vectors [size, width] from a GloVe text file. Tokens that it lacks get zeros."""
    wanted = [piece.strip().lower() for piece in vocabulary.pieces]
    needed = set(wanted) - {""}
    try:
        with path.open(encoding="utf-8-sig") as lines:
            rows = (line.rstrip().partition(" ") for line in lines)
            found = {
                word.lower(): np.array(rest.split(), np.float32)
                for word, _, rest in rows
                if word.lower() in needed
            }
        zero = np.zeros_like(next(iter(found.values())))
        vectors = torch.from_numpy(np.stack([found.get(word, zero) for word in wanted]))
    except (OSError, ValueError, StopIteration) as error:
        raise EngineError(
            f"{path} is not a readable GloVe file. Give a UTF-8 text file with a word and its numbers on "
            f"each line."
        ) from error
    if vectors.shape[1] > width:
        vectors = vectors @ torch.linalg.svd(vectors, full_matrices=False).Vh[:width].T
    return F.pad(vectors, (0, width - vectors.shape[1]))


def _cooccurrences(texts: Sequence[list[int]], size: int) -> Tensor:
    stream = torch.tensor([token for text in texts for token in (*text, *[PAD] * WINDOW)])
    counts = torch.zeros(size, size)
    for distance in range(1, WINDOW + 1):
        counts.index_put_(
            (stream[:-distance], stream[distance:]), torch.tensor(1 / distance), accumulate=True
        )
    counts[PAD], counts[:, PAD] = 0, 0
    return counts + counts.T
