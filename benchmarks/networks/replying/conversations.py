"""python -m benchmarks.networks.replying.conversations DESK WORK

Compares HRED's encoder of turns with the product's context, on a desk with long conversations.
"""

from functools import partial

import torch
from torch import Tensor, nn

from benchmarks.networks.replying.contest import (
    CPU,
    Contest,
    Variant,
    command_line,
    cut_history,
    products_model,
)
from engine.networks.model_folder import CONTEXT_TOKENS, load_model
from engine.networks.newgca import Config, NewGCA
from engine.networks.vocabulary import END, PAD, START, Vocabulary
from engine.records import Conversation, Example
from engine.training.writing import Pair

SPEAKERS = {"user": START, "assistant": END}  # no message holds these tokens, so they can mark its writer
TURN_TOKENS = 12  # most of a chat's messages fit; reading them is half of the training time
LONG = 10  # messages before the reply


def turn_ids(conversation: Conversation, vocabulary: Vocabulary) -> list[int]:
    """Lay the recent messages end to end, oldest first, each as its speaker and its first words."""
    turns = ([SPEAKERS[each.role], *vocabulary.gist(each.content[:400])] for each in conversation.recent)
    return [index for turn in turns for index in _fitted(turn, TURN_TOKENS)]


def with_turns(example: Example, pair: Pair, vocabulary: Vocabulary) -> Pair:
    """Put the turns after the product's context, so that all networks train on the same batches."""
    return pair._replace(
        context=_fitted(pair.context, CONTEXT_TOKENS) + turn_ids(example.context, vocabulary)
    )


def _fitted(ids: list[int], width: int) -> list[int]:
    return (ids + [PAD] * width)[:width]


class ProductsContext(NewGCA):
    """An LSTM reads the last message, and the earlier ones come through the sentence vector alone."""

    def condition(self, context: Tensor, sentence_vector: Tensor, tone: Tensor) -> Tensor:
        return super().condition(context[:, :CONTEXT_TOKENS], sentence_vector, tone)


class LastMessage(ProductsContext):
    """It is told nothing of the earlier messages, which shows what the others gain from them."""

    def condition(self, context: Tensor, sentence_vector: Tensor, tone: Tensor) -> Tensor:
        return super().condition(context, torch.zeros_like(sentence_vector), tone)


class HREDWithVector(ProductsContext):
    """Serban et al. 2016: one LSTM reads each turn both ways, and another reads the turns in order."""

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.turn_lstm = nn.LSTM(config.embedding, config.context // 2, batch_first=True, bidirectional=True)
        self.dialogue_lstm = nn.LSTM(config.context, 2 * config.context, batch_first=True)
        self.from_dialogue = nn.Linear(2 * config.context, config.hidden, bias=False)

    def condition(self, context: Tensor, sentence_vector: Tensor, tone: Tensor) -> Tensor:
        turns = context[:, CONTEXT_TOKENS:].unflatten(1, (-1, TURN_TOKENS))  # [B, turns, S]
        is_turn = turns[..., 0] != PAD
        ids = turns[is_turn]  # [N, S]
        states, _ = self.turn_lstm(self._embed(ids))
        pooled = states.masked_fill((ids == PAD)[..., None], -1).amax(1)  # no state is below -1
        read = pooled.new_zeros(*is_turn.shape, pooled.shape[1]).index_put((is_turn,), pooled)
        dialogue = self.dialogue_lstm(read)[0][torch.arange(len(read)), is_turn.sum(1) - 1]
        return super().condition(context, sentence_vector, tone) + self.from_dialogue(dialogue)


class HRED(HREDWithVector, LastMessage):
    """The turns take the sentence vector's place."""


VARIANTS = {
    "Last message alone": Variant(LastMessage),
    "HRED": Variant(HRED),
    "The product's context": Variant(ProductsContext),
    "The product's context and HRED": Variant(HREDWithVector),
}


def score(contest: Contest, network: NewGCA) -> dict[str, float]:
    return {
        "perplexity": contest.perplexity(network),
        "when long": contest.perplexity(network, lambda each: len(each.context.messages) >= LONG),
        "typing saved": contest.typing_saved(contest.samples(network, contest.likely_tones)),
    }


def main() -> None:
    options = command_line(__doc__, conversations=200, seconds=30, variants=VARIANTS).parse_args()
    taught, apart = cut_history(options)
    encoder = load_model(products_model(taught, options.work), CPU).encoder
    contest = Contest(taught, apart, options.work, encoder)
    contest.amend(lambda example, pair: with_turns(example, pair, contest.vocabulary))
    contest.hold(VARIANTS, partial(score, contest), options)


if __name__ == "__main__":
    main()
