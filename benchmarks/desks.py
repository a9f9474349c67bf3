"""Reading a desk in the native format straight into the engine's examples."""

import argparse
import json
from pathlib import Path

from engine.library.corpus import Corpus
from engine.records import Conversation, Example, Message

STARTER_FOLDER = Path(__file__).parents[1] / "assets" / "starter"


def read_examples(path: Path) -> list[Example]:
    """One example for each answer to a customer, or for the `reply` of each held-out ticket."""
    examples = []
    for line in filter(None, path.read_text("utf-8").split("\n")):
        thread = json.loads(line)
        messages = [Message(message["role"], message["content"]) for message in thread["messages"]]
        name, first = thread.get("customer", {}).get("name", ""), 1
        authors = [*(message.get("author", "") for message in thread["messages"]), thread.get("agent", "")]
        if "reply" in thread:
            first = len(messages)
            messages.append(Message("assistant", thread["reply"]))
        examples += [
            Example(
                f"{thread['id']}/{at}",
                thread["id"],
                Conversation(tuple(messages[:at]), name, agent=authors[at]),
                messages[at].content,
            )
            for at in range(first, len(messages))
            if (messages[at - 1].role, messages[at].role) == ("user", "assistant")
        ]
    return examples


def slotted_replies(examples: list[Example]) -> list[tuple[Example, str]]:
    """Pair each example with its reply as the library words it, unless nothing of it is left."""
    corpus = Corpus()
    corpus.update(examples)
    return [(each.example, "".join(each.sentences)) for each in corpus.replies if each.sentences]


def split(examples: list[Example], conversations: int) -> tuple[list[Example], list[Example]]:
    """The examples, and apart from them those of the last so many conversations."""
    last = set(list(dict.fromkeys(example.conversation_id for example in examples))[-conversations:])
    return [e for e in examples if e.conversation_id not in last], [
        e for e in examples if e.conversation_id in last
    ]


def add_engine_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("desk", type=Path, help="a folder with history.jsonl and heldout.jsonl")
    parser.add_argument("--model", type=Path, default=STARTER_FOLDER)
    parser.add_argument(
        "--cache", type=Path, help="the workspace's cache/engine folder, to spare encoding the history"
    )
    parser.add_argument("--device", default="auto")
