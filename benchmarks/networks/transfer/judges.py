"""The measures of a transfer. No method trains against any of them."""

import math
from collections import Counter
from collections.abc import Sequence

import sacrebleu
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from benchmarks.networks.transfer.corpus import Text
from engine.evaluation import ngrams
from engine.networks.encoder import by_length
from engine.networks.hardware import mixed_precision
from engine.networks.vocabulary import PAD
from engine.text.tokens import words
from engine.training.loop import Plan, fit
from engine.training.writing import padded

LANGUAGE_MODEL = "distilbert/distilgpt2"


class StyleClassifier(nn.Module):
    """Logistic regression on words and pairs of words."""

    def __init__(self, texts: Sequence[Text]) -> None:
        super().__init__()
        counts = Counter(feature for text, _ in texts for feature in _features(text))
        repeated = (feature for feature, count in counts.items() if count > 1)
        self._ids = {feature: index for index, feature in enumerate(repeated, start=PAD + 1)}
        self.weights = nn.Embedding.from_pretrained(torch.zeros(len(self._ids) + 1, 1), False, PAD)
        batches = [self._batch(texts[at : at + 512]) for at in range(0, len(texts), 512)]

        def loss(batch: tuple[Tensor, Tensor]) -> Tensor:
            return F.softplus(-self(*batch)).mean()

        fit(self, batches, loss, Plan(epochs=4, rate=0.03, seconds=math.inf), lambda *_: None)

    def forward(self, features: Tensor, tone: Tensor) -> Tensor:
        """The log odds [B] that each text [B, F] has its tone [B]."""
        return self.weights(features).sum((1, 2)) * tone

    def agreement(self, texts: Sequence[Text]) -> float:
        return (self(*self._batch(texts)) > 0).float().mean().item()

    def _batch(self, texts: Sequence[Text]) -> tuple[Tensor, Tensor]:
        rows = [[self._ids.get(feature, PAD) for feature in _features(text)] for text, _ in texts]
        return padded(rows), torch.tensor([tone for _, tone in texts])


def _features(text: str) -> list[tuple[str, ...]]:
    return [(), *ngrams(words(text), 1), *ngrams(words(text), 2)]  # the first is the bias


def bleu(texts: Sequence[str], references: Sequence[str]) -> float:
    return sacrebleu.corpus_bleu(texts, [references], lowercase=True).score


class Fluency:
    """Perplexity under a published language model, which has seen none of the methods' training."""

    def __init__(self, name: str = LANGUAGE_MODEL) -> None:
        from transformers import AutoModelForCausalLM, AutoTokenizer  # seconds to import

        self._tokenizer = AutoTokenizer.from_pretrained(name)
        self._model = AutoModelForCausalLM.from_pretrained(name).eval()

    @torch.no_grad()
    def perplexity(self, texts: Sequence[str]) -> float:
        rows = self._tokenizer(
            [self._tokenizer.bos_token + text[:1].upper() + text[1:] for text in texts]
        ).input_ids
        surprise = 0.0
        for batch in by_length([len(row) for row in rows], 512):
            ids = padded([rows[at] for at in batch])  # [B, T]
            with mixed_precision(ids.device):
                logits = self._model(ids[:, :-1]).logits
            each = F.cross_entropy(logits.float().flatten(0, 1), ids[:, 1:].flatten(), reduction="none").view(
                len(ids), -1
            )
            surprise += sum(each[row, : len(rows[at]) - 1].sum().item() for row, at in enumerate(batch))
        return math.exp(surprise / sum(len(row) - 1 for row in rows))
