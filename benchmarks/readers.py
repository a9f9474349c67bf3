"""Imports each format at two sizes, to show how memory grows with the file.

    python -m benchmarks.readers [--pairs 4000] [FORMAT...]

Messages are long, so that the files are large. A workbook is read in a child process, whose time and memory
are not counted here. Needs Linux or macOS, and openpyxl.
"""

import argparse
import csv
import json
import random
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.sax.saxutils import escape

from benchmarks.importing import WORDS, measure

Pairs = Iterable[tuple[int, str, str]]  # an id, a question and its answer

TIMES = 4  # the larger file against the smaller


def pairs(count: int) -> Iterator[tuple[int, str, str]]:
    text = " ".join(random.Random(0).choices(WORDS, k=900))
    return ((id, f"Order {id}: {text}", f"About order {id}: {text}") for id in range(1, count + 1))


def table(path: Path, rows: Pairs) -> None:
    _write_csv(path, ["id", "question", "answer"], rows)


def jira(path: Path, rows: Pairs) -> None:
    issues = ((f"A-{id}", "Order", asked, f"27/Jan/22 7:20 AM;sam;{told}") for id, asked, told in rows)
    _write_csv(path, ["Issue key", "Summary", "Description", "Comment"], issues)


def xlsx(path: Path, rows: Pairs) -> None:
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in ("id", "question", "answer"), *rows:
        sheet.append(row)
    book.save(path)


def json_lines(path: Path, rows: Pairs) -> None:
    path.write_text("\n".join(map(json.dumps, _native(rows))), "utf-8")


def json_list(path: Path, rows: Pairs) -> None:
    path.write_text(json.dumps(list(_native(rows)), indent=1), "utf-8")


def zendesk(path: Path, rows: Pairs) -> None:
    with path.open("w", encoding="utf-8") as file:
        for id, *texts in rows:
            said = [
                {"id": n, "author_id": n, "body": text, "public": True} for n, text in enumerate(texts, 1)
            ]
            print(json.dumps({"id": id, "requester_id": 1, "assignee_id": 2, "comments": said}), file=file)


def freshdesk_xml(path: Path, rows: Pairs) -> None:
    ticket = (
        "<helpdesk-ticket><id>{}</id><description>{}</description><notes><helpdesk-note><id>1</id><body>{}</body>"
        "<incoming>false</incoming><private>false</private></helpdesk-note></notes></helpdesk-ticket>"
    )
    tickets = "".join(ticket.format(id, escape(asked), escape(told)) for id, asked, told in rows)
    path.write_text(f"<helpdesk-tickets>{tickets}</helpdesk-tickets>", "utf-8")


def mbox(path: Path, rows: Pairs) -> None:
    start = "From x Mon Mar  4 09:00:00 2024\nContent-Type: text/plain; charset=utf-8\nFrom: {}\nTo: {}\n"
    with path.open("w", encoding="utf-8") as file:
        for id, asked, told in rows:
            people = f"{id}@home.example", "help@shop.example"
            file.write(f"{start.format(*people)}Message-ID: <q{id}@x>\n\n{asked}\n\n")
            file.write(f"{start.format(*people[::-1])}In-Reply-To: <q{id}@x>\n\n{told}\n\n")


def _native(rows: Pairs) -> Iterator[dict[str, object]]:
    for id, asked, told in rows:
        yield {
            "id": id,
            "messages": [{"role": "user", "content": asked}, {"role": "assistant", "content": told}],
        }


def _write_csv(path: Path, header: list[str], rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def generate(write: Callable[[Path, Pairs], None], path: Path, count: int) -> int:
    write(path, pairs(count))
    return sum(len(asked) + len(told) for _, asked, told in pairs(count))


def load(path: Path) -> int:
    """In the small batches that the window uses, which would otherwise hide the reader's share."""
    from suggest_app.workflows.importing import import_paths
    from suggest_app.workspace import Workspace

    with Workspace(path.parent / "workspace") as workspace:
        return import_paths(workspace, [path], "history", gently=True).added


def main() -> None:
    formats = {
        each.__name__: each
        for each in (table, xlsx, jira, json_lines, json_list, zendesk, freshdesk_xml, mbox)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=4000, help="in the smaller file")
    parser.add_argument("formats", nargs="*", help=", ".join(formats))
    options = parser.parse_args()
    for name in options.formats or formats:
        for count in options.pairs, options.pairs * TIMES:
            with TemporaryDirectory() as folder:
                size, *_ = measure(generate, formats[name], path := Path(folder) / "export", count)
                added, _, processor, peak = measure(load, path)
            cost = f"{processor:6.1f} s of CPU {peak:5.0f} MB at most"
            print(f"{name:14} {size / 2**20:5.0f} MB of text {added:>8,} added {cost}")


if __name__ == "__main__":
    main()
