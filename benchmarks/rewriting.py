"""Rewrites a desk's held-out replies to -0.8 and +0.8: how many land, and how many change a fact."""

import argparse
import re
import statistics
import time
from collections import Counter

import engine
from benchmarks.desks import add_engine_options, read_examples
from engine.records import Example
from engine.text import english
from engine.text.tokens import lowered
from engine.text.tone import tone_miss

TONES = -0.8, 0.8
_FACT = re.compile(r".*[\d/{@#].*|no|not|never|\w+n't|unable|will|\w+'ll")
_NO_FACT = re.compile(r"(?i)\b(?:oo?h,? no|woo-?hoo)\b|[\U0001f300-\U0001faff☺\ufe0f]")


def facts(text: str) -> Counter[str]:
    """Numbers, links, slots, negations, promises and all words that are not plain English, such as names.

    Counted apart from the engine's own check, so that a fault in that one shows here.
    """
    found = (word.strip(".,!?;:()") for word in lowered(_NO_FACT.sub("", text)).split())
    return Counter(word for word in found if _FACT.fullmatch(word) or _is_strange(word))


def _is_strange(word: str) -> bool:
    return word.isalpha() and not english.is_english(word)


def measure(desk: engine.Engine, examples: list[Example], tone: float, show: bool) -> str:
    texts, ratios = [], []
    for example in examples:
        start = time.process_time()
        found = desk.rewrite(example.reply, tone, example.context)
        middle = time.process_time()
        desk.suggest(example.context)
        ratios.append((middle - start) / (time.process_time() - middle))
        texts.append(found.text if found else example.reply)
        if show:
            print(f"   {example.reply}\n-> {texts[-1]}\n")
    misses = [tone_miss(text, tone) for text in texts]
    near, kind = (statistics.mean(miss <= limit for miss in misses) for limit in (0, 0.99))
    changed = sum(facts(example.reply) != facts(text) for example, text in zip(examples, texts, strict=True))
    return f"| {tone:+} | {near:.1%} | {kind:.1%} | {changed} | {statistics.median(ratios):.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_engine_options(parser)
    parser.add_argument("--replies", type=int, default=200)
    parser.add_argument("--no-library", action="store_true", help="as before any import")
    parser.add_argument("--show", action="store_true", help="print each rewrite")
    options = parser.parse_args()
    desk = engine.Engine(options.model, options.cache, options.device)
    desk.update_library([] if options.no_library else read_examples(options.desk / "history.jsonl"))
    examples = read_examples(options.desk / "heldout.jsonl")[: options.replies]
    rows = [measure(desk, examples, tone, options.show) for tone in TONES]
    print("| Tone | Within 0.2 | Of that kind | Facts changed | Time of a suggestion |", *rows, sep="\n")


if __name__ == "__main__":
    main()
