"""The sentence encoder: a pre-trained transformer whose upper layers learn which replies a question gets.

Replies are read by the untouched transformer and a small trained head. Their vectors can then be computed
once, so that training scores each question against a thousand replies instead of a batch's few.
"""

import hashlib
import random
import re
from collections.abc import Sequence
from io import BufferedIOBase, BytesIO
from pathlib import Path

import torch
from safetensors.torch import save
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional as F

from engine.networks.bert import Bert, load_bert
from engine.networks.hardware import make_fast
from engine.records import EngineError, Message
from engine.text.tokens import LINK, SLOT

Question = Sequence[Message]
Tokenized = tuple[list[int], int]  # token ids, and how many of them are the last message's

LAST_MESSAGE_TOKENS = 192  # about 140 words: more cost time, and found no better replies
EARLIER_MESSAGE_TOKENS, QUESTION_TOKENS = 28, 80  # a long last message needs no history
HISTORY_WEIGHT = 0.3  # with equal weights, suggestions answer an earlier turn


class SentenceEncoder(nn.Module):
    def __init__(self, folder: Path, device: torch.device) -> None:
        super().__init__()
        self.device, self._folder = device, folder
        self.tokenizer, self.base = _load(folder)
        make_fast(self.base, device)
        self.width: int = self.base.config.hidden_size
        with (folder / "model.safetensors").open("rb") as weights:
            self.base_hash = _hash(weights)
        self._first, self._separator = self.tokenizer.encode("").ids
        self._speakers = {"user": self._ids("customer", 1), "assistant": self._ids("agent", 1)}
        self.untune()

    def untune(self) -> None:
        """Go back to the pre-trained weights."""
        self.tuned_weights: dict[str, Tensor] = {}  # of the head and the question reader's upper half
        self.tuned_hash, self.questions = "", self.base
        self.head = nn.Sequential(nn.Linear(self.width, 512), nn.GELU(), nn.Linear(512, self.width))
        for parameter in self.head[2].parameters():
            nn.init.zeros_(parameter)  # untrained, the head changes nothing
        self.head.to(self.device).requires_grad_(False)

    def unfreeze(self) -> None:
        """Make the head and the question reader's upper half trainable. The rest stays that of `base`."""
        self.questions = load_bert(self._folder)
        self.questions.embeddings, layers = self.base.embeddings, self.questions.layers
        for place, layer in enumerate(layers):
            is_tuned = place >= len(layers) // 2
            layers[place] = layer.to(self.device, torch.float32) if is_tuned else self.base.layers[place]
        self.load_state_dict(self.tuned_weights, strict=False)
        self.head.requires_grad_(True)

    def freeze(self) -> None:
        """Make the tuned encoder ready for use, and hash its weights so that no cached vector is stale."""
        self.tuned_weights = {
            name: each.detach().cpu().bfloat16()
            for name, each in self.named_parameters()
            if each.requires_grad
        }
        self.tuned_hash = _hash(BytesIO(save(self.tuned_weights)))
        make_fast(self.questions, self.device)
        self.head.requires_grad_(False)

    def adopt(self, weights: dict[str, Tensor]) -> None:
        """Load the `tuned_weights` of a trained model."""
        self.tuned_weights = weights
        self.unfreeze()
        self.freeze()

    def read(self, question: Question) -> Tokenized:
        """Tokenise the last message and then the earlier ones backwards, so that the oldest words are cut."""
        last, *earlier = question[::-1] or [Message("user", "")]
        ids = [self._first, *self._ids(last.content, LAST_MESSAGE_TOKENS), self._separator]
        recent = len(ids)
        for message in earlier:
            if len(ids) < QUESTION_TOKENS:
                ids += [
                    *self._speakers[message.role],
                    *self._ids(message.content, EARLIER_MESSAGE_TOKENS),
                    self._separator,
                ]
        return ids[: max(recent, QUESTION_TOKENS)], recent

    def pad(self, readings: Sequence[Tokenized]) -> tuple[Tensor, Tensor]:
        """Stack ids [B, T] and their weights [B, T]."""
        width = max(len(ids) for ids, _ in readings)
        ids = [row + [0] * (width - len(row)) for row, _ in readings]
        weights = [
            [1.0] * last + [HISTORY_WEIGHT] * (len(row) - last) + [0.0] * (width - len(row))
            for row, last in readings
        ]
        return torch.tensor(ids, device=self.device), torch.tensor(weights, device=self.device)

    def question_vectors(self, questions: Sequence[Question]) -> Tensor:
        return self._encode(self.questions, [self.read(question) for question in questions])

    def text_vectors(self, texts: Sequence[str]) -> Tensor:
        return self._encode(self.base, [self.read([Message("assistant", text)]) for text in texts])

    def as_answers(self, text_vectors: Tensor) -> Tensor:
        """Move replies' vectors to where the questions that they answer lie."""
        on_device = text_vectors.to(self.device)
        return F.normalize(on_device + self.head(on_device), dim=1).to(text_vectors.device)

    @torch.no_grad()
    def _encode(self, reader: Bert, readings: Sequence[Tokenized]) -> Tensor:
        vectors = torch.zeros(len(readings), self.width)
        for rows in by_length(
            [len(ids) for ids, _ in readings], 1024 if self.device.type == "cpu" else 32768
        ):
            vectors[rows] = pool(reader, *self.pad([readings[row] for row in rows])).cpu()
        return vectors

    def _ids(self, text: str, limit: int) -> list[int]:
        nameless = re.sub(r",? ?\{customer_name\}", "", text[: limit * 12])
        spoken = SLOT.sub(lambda slot: slot[0][1:-1].rpartition("_")[2], nameless)
        return self.tokenizer.encode(re.sub(LINK, "link", spoken), add_special_tokens=False).ids[:limit]


def pool(reader: Bert, ids: Tensor, weights: Tensor) -> Tensor:
    """Read ids [B, T], and sum the states by their weights [B, T] into unit vectors [B, D]."""
    history = (weights < 1) * (reader.config.type_vocab_size > 1)
    states = reader(ids, history.long(), weights > 0)
    return F.normalize((states.float() * weights[..., None]).sum(1), dim=1)


def _load(folder: Path) -> tuple[Tokenizer, Bert]:
    try:
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        model = load_bert(folder)
    except EngineError:
        raise
    except Exception as error:  # tokenizers raises plain Exception
        raise EngineError(
            f"{folder} is not a BERT-type sentence encoder. It needs config.json, tokenizer.json and "
            f"model.safetensors."
        ) from error
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer, model


def _hash(content: BufferedIOBase) -> str:
    return hashlib.file_digest(content, "sha256").hexdigest()[:16]


def by_length(lengths: Sequence[int], tokens: int) -> list[list[int]]:
    """Group positions of like lengths into batches of about `tokens` in all, so that little is padding."""
    shuffled = random.Random(0).sample(range(len(lengths)), len(lengths))
    batches: list[list[int]] = []
    for position in sorted(shuffled, key=lengths.__getitem__):
        if not batches or (len(batches[-1]) + 1) * lengths[position] > tokens:
            batches.append([])
        batches[-1].append(position)
    return batches
