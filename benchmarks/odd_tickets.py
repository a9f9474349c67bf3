"""Tickets that are empty, huge or strange, through the import, the engine and the window.

    python -m benchmarks.odd_tickets

A stall is the longest that the window left a one-millisecond timer waiting.
"""

import json
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.scale import ms
from benchmarks.ui_driver import settle, window_on, write
from benchmarks.window import stalls
from engine.records import Conversation, Message
from suggest_app.ui.actions import WindowAction
from suggest_app.workflows import importing
from suggest_app.workflows.conversations import read_snapshot
from suggest_app.workflows.demo import open_demo
from suggest_app.workflows.suggesting import Suggester
from suggest_app.workspace import Workspace

MEGABYTE = 1 << 20

SMALL = {
    "ordinary": "Where is my parcel? It should have come on Monday.",
    "empty": "",
    "white space": " \n\t\u00a0\u200b ",
    "emoji": "😡🔥👨‍👩‍👧‍👦🇳🇱" * 3,
    "right-to-left": "\u202bأين طلبي؟ رقم الطلب ١٢٣٤٥\u202c איפה החבילה שלי?",
    "control characters": "".join(map(chr, range(32))) + "\x7f\x1b[2J\u202e\ufeff\uffff",
}
REPEATED = {
    "prose": "My parcel has not come, and I would like a refund. ",
    "no spaces": "WhereIsMyParcel",
    "digits": "0123456789",
    "one letter": "a",
    "full stops": ".",
    "spaces": " ",
    "line breaks": "\n",
    "addresses": "a@b.",
    "amounts": "$1",
    "quoted lines": "> On Monday, Ada wrote:\n",
    "emoji": "😡",
    "right-to-left": "أين طلبي؟ ",
    "accents": "\u0301",
}


def odd_texts() -> dict[str, str]:
    """The long ones have a megabyte, between two letters that keep them from being trimmed."""
    return SMALL | {
        f"long, {name}": f"a{part * (MEGABYTE // len(part.encode()))}z" for name, part in REPEATED.items()
    }


def import_one(workspace: Workspace, path: Path, name: str, text: str) -> None:
    path.write_text(json.dumps({"id": name, "messages": [{"role": "user", "content": text}]}), "utf-8")
    importing.import_paths(workspace, [path], "tickets")


def main() -> None:
    with TemporaryDirectory() as folder, open_demo(Path(folder) / "desk") as workspace:
        time_engine(workspace, Path(folder) / "ticket.jsonl")
        time_window(workspace)


def time_engine(workspace: Workspace, path: Path) -> None:
    suggester = Suggester(workspace)
    suggester.complete(Conversation((Message("user", "Hello"),)), "Hi")
    print(f"{'ms':24}{'import':>8}{'suggest':>9}{'complete':>10}  outcome")
    for name, text in odd_texts().items():
        asked = Conversation((Message("user", text),))
        imported = ms(partial(import_one, workspace, path, name, text))
        suggested, completed = (
            ms(partial(suggester.suggest, asked)),
            ms(partial(suggester.complete, asked, "Sor")),
        )
        found = suggester.suggest(asked)
        outcome = f"{len(found.items)} cards{'' if found.confident else ', no good match'}"
        print(f"{name:24}{imported:8.0f}{suggested:9.0f}{completed:10.0f}  {outcome}", flush=True)


def time_window(workspace: Workspace) -> None:
    with window_on(workspace) as window:
        desk = window.show_page(WindowAction.DESK)
        settle(window)
        for name in [name for name, text in odd_texts().items() if text.strip()]:
            ticket_id = read_snapshot(workspace, name).ticket_id
            desk.queue.model.list_view("open", name)
            settle(window)
            with stalls(name):
                desk.queue.choose(ticket_id)
                settle(window)
                desk.view.composer.reply.setFocus()
                write("Sor")
                settle(window)
            assert desk.view.ticket.id == ticket_id


if __name__ == "__main__":
    main()
