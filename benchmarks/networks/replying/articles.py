"""python -m benchmarks.networks.replying.articles DESK WORK

Compares two ways to tell NewGCA of a help article, on a desk whose replies link the files in DESK/articles.
Each network is given the article that the real reply links, as if the agent had picked it.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import torch
from torch import Tensor, nn

from benchmarks.networks.decoding import State
from benchmarks.networks.replying.contest import Contest, Variant, command_line, cut_history
from engine.library.encoding import Encoding
from engine.networks.newgca import Config, NewGCA
from engine.records import Example
from engine.text.tokens import LINK
from engine.training.writing import Pair
from suggest_app.importers.article_text import from_markdown

MAX_TOKENS = 96  # of a sample: a forum's replies are long, and often end with the link


class NoArticle(NewGCA):
    """Every network here gets the question's vector and then the article's. This one drops the second."""

    def condition(self, context: Tensor, sentence_vector: Tensor, tone: Tensor) -> Tensor:
        return super().condition(context, sentence_vector[:, : self.config.sentence_vector], tone)


def appended(config: Config) -> NewGCA:
    """Make a NewGCA whose hidden layer takes the article's vector beside the question's."""
    return NewGCA(replace(config, sentence_vector=2 * config.sentence_vector))


class RecallGate(NoArticle):
    """Xu et al. 2016: a further gate decides at each word how much of the article enters the LSTM's cell."""

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        del self.answer_lstm
        self.from_article = nn.Linear(config.sentence_vector, config.answer)
        # The LSTM's three gates and its new content, and then the recall gate.
        self.from_word = nn.Linear(config.embedding, 5 * config.answer)
        self.from_output = nn.Linear(config.answer, 5 * config.answer, bias=False)
        # The gate sees each unit of the cell and the article alone: full matrices would slow each word.
        self.peepholes = nn.Parameter(torch.zeros(2, config.answer))

    def forward(self, context: Tensor, sentence_vector: Tensor, tone: Tensor, answer: Tensor) -> Tensor:
        conditions = self.condition(context, sentence_vector, tone)
        state, outputs = self.first_state(conditions), []
        for from_word in self.from_word(self._embed(answer)).unbind(1):
            state = self._read(from_word, state)
            outputs.append(state[0])
        return self.logits(conditions[:, None], torch.stack(outputs, dim=1))

    def condition(self, context: Tensor, sentence_vector: Tensor, tone: Tensor) -> Tensor:
        article = self.from_article(sentence_vector[:, self.config.sentence_vector :] * 4).tanh()
        return torch.cat([super().condition(context, sentence_vector, tone), article], dim=1)

    def first_state(self, conditions: Tensor) -> State:
        return *super().first_state(conditions), conditions[:, self.config.hidden :]

    def step(self, token: Tensor, state: State) -> State:
        return self._read(self.from_word(self.embedding(token)), state)

    def logits(self, condition: Tensor, answer_states: Tensor) -> Tensor:
        return super().logits(condition[..., : self.config.hidden], answer_states)

    def _read(self, from_word: Tensor, state: State) -> State:
        output, cell, article = state
        enter, keep, new, show, recall = (from_word + self.from_output(output)).chunk(5, dim=1)
        recall = recall + self.peepholes[0] * cell + self.peepholes[1] * article
        cell = keep.sigmoid() * cell + enter.sigmoid() * new.tanh() + recall.sigmoid() * article
        return show.sigmoid() * cell.tanh(), cell, article


VARIANTS = {
    "No article": Variant(NoArticle),
    "Vector appended": Variant(appended),
    "Recall gate": Variant(RecallGate),
}


def linked_pages(text: str) -> list[str]:
    """Name each link by the last part of its path, which is the same in every language."""
    return [re.split(r"[?#]", link)[0].rstrip("/").rpartition("/")[2] for link in re.findall(LINK, text)]


def article_vectors(files: Iterable[Path], encoding: Encoding) -> dict[str, Tensor]:
    """Encode each article's title and opening, by the name of its page."""
    pages = [page for file in sorted(files) if (page := from_markdown(file.read_text("utf-8"))).url]
    vectors = encoding.texts("articles", [f"{page.title}. {page.text}" for page in pages])
    return {linked_pages(page.url)[0]: vector for page, vector in zip(pages, vectors, strict=True)}


def main() -> None:
    options = command_line(__doc__, conversations=200, seconds=20, variants=VARIANTS).parse_args()
    contest = Contest(*cut_history(options), options.work)
    vectors = article_vectors((options.desk / "articles").glob("*.md"), contest.encoding)

    def page_of(example: Example) -> str:
        return next((page for page in linked_pages(example.reply) if page in vectors), "")

    def with_article(example: Example, pair: Pair) -> Pair:
        article = vectors.get(page_of(example), torch.zeros_like(pair.vector))
        return pair._replace(vector=torch.cat([pair.vector, article]))

    def score(network: NewGCA) -> dict[str, float]:
        samples = contest.samples(network, contest.likely_tones, MAX_TOKENS)
        cases = zip(map(page_of, contest.apart.examples), samples, strict=True)
        return {
            "perplexity": contest.perplexity(network),
            "typing saved": contest.typing_saved(samples),
            "links the article": fmean(page in linked_pages(text) for page, texts in cases for text in texts),
        }

    contest.amend(with_article)
    contest.hold(VARIANTS, score, options)


if __name__ == "__main__":
    main()
