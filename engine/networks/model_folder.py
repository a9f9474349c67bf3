"""A model on disk: a folder of safetensors and JSON that never changes once written."""

import json
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor
from torch.nn import functional as F

from engine.networks.encoder import Question, SentenceEncoder
from engine.networks.encoder_files import encoder_folder
from engine.networks.model_card import FORMAT, damaged, read_card, sealed
from engine.networks.newgca import Config, NewGCA
from engine.networks.vocabulary import PAD, Vocabulary
from engine.networks.word_vectors import WordVectors
from engine.records import EngineError

Encoder = SentenceEncoder | WordVectors

CONTEXT_TOKENS = 24  # the sentence vector tells the network the rest


@dataclass
class Model:
    network: NewGCA
    vocabulary: Vocabulary
    encoder: Encoder
    card: dict[str, Any]

    def context_ids(self, question: Question) -> list[int]:
        """Give the ids of the last message. The history reaches the network through the sentence vector."""
        return self.vocabulary.gist(question[-1].content[:400] if question else "")[:CONTEXT_TOKENS] or [PAD]

    def sentence_vectors(self, vectors: Tensor) -> Tensor:
        """Pad the vectors to the network's width, and zero them unless it was trained on this encoder's."""
        width = self.network.config.sentence_vector
        trained_on_them = (
            self.card.get("encoder") == self.encoder.base_hash and self.encoder.base_hash != "words"
        )
        return F.pad(vectors, (0, width - vectors.shape[-1])) * trained_on_them


def open_encoder(device: torch.device, multilingual: bool = False) -> Encoder:
    """Open the encoder that is wanted, or the nearest to it that is downloaded."""
    folder = encoder_folder(multilingual) or encoder_folder()
    return SentenceEncoder(folder, device) if folder else WordVectors()


def load_model(
    folder: Path, device: torch.device, multilingual: bool = False, by_words: bool = False
) -> Model:
    card = read_card(folder)
    try:
        vocabulary = Vocabulary(json.loads((folder / "vocabulary.json").read_bytes()))
        network = NewGCA(Config(**card["network"]))
        network.load_state_dict(load((folder / "newgca.safetensors").read_bytes()))
        tuned = load((folder / "encoder.safetensors").read_bytes()) if card["encoder_tuned"] else {}
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        raise damaged(folder) from error
    encoder = WordVectors() if by_words else open_encoder(device, multilingual)
    if tuned and isinstance(encoder, SentenceEncoder) and encoder.base_hash == card["encoder"]:
        encoder.adopt(tuned)
    return Model(network.to(device).eval(), vocabulary, encoder, card)


def save_model(model: Model, folder: Path) -> dict[str, Any]:
    """Write the whole folder or none of it, and return the model's card."""
    tuned = bool(model.encoder.tuned_hash)
    card = {"format": FORMAT, **model.card, "network": asdict(model.network.config), "encoder_tuned": tuned}
    files = {
        "vocabulary.json": json.dumps(model.vocabulary.pieces).encode(),
        "newgca.safetensors": save(
            {name: value.cpu().half() for name, value in model.network.state_dict().items()}
        ),
    }
    if isinstance(model.encoder, SentenceEncoder) and tuned:
        files["encoder.safetensors"] = save(model.encoder.tuned_weights)
    card = sealed(card, files)
    files["card.json"] = json.dumps(card, indent=2).encode()
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as partial:
            for name, content in files.items():
                Path(partial, name).write_bytes(content)
            Path(partial).rename(folder)
    except OSError as error:
        raise EngineError(f"Cannot write the model to {folder}: {error.strerror}. Check the disk.") from error
    return card
