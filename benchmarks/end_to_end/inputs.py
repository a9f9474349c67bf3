"""The desks, and what a part needs around its desk: files, a model, servers. None of this is timed."""

import json
import logging
import random
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import cycle, islice
from pathlib import Path

from sqlalchemy import func, select

from benchmarks import large_workspace, readers
from benchmarks.end_to_end import mail_traffic
from benchmarks.end_to_end.measuring import Desk
from benchmarks.importing import generate as write_tweets
from engine.networks.model_card import read_card
from store import models, schema
from suggest_app.channels.mail.settings import MailSettings
from suggest_app.importers import saving
from suggest_app.importers.threads import Post, Thread
from suggest_app.workflows.models import folder_of
from suggest_app.workflows.splits import make_split
from suggest_app.workflows.suggesting import Suggester
from suggest_app.workspace import Profile, Workspace
from tests import mail_servers, postgres

ASKED = 20  # questions that get suggestions, and replies that are rewritten
UNLEARNED = 30  # replies that are new to the model, besides those of the 30 conversations that are held out
FORMATS = {
    "JSON Lines": readers.json_lines,
    "CSV": readers.table,
    "XLSX": readers.xlsx,
    "Jira CSV": readers.jira,
    "Zendesk JSON": readers.zendesk,
    "Freshdesk XML": readers.freshdesk_xml,
    "mbox": readers.mbox,
}


def make(folder: Path, history: Path, messages: int, seed: int) -> Desk:
    """A desk in use: a history, a log, a queue, and a library that has been read once."""
    pool = large_workspace.read_pool([history])
    random.Random(seed).shuffle(pool)
    pairs = [(turns[0][1], turns[1][1]) for turns in reversed(pool) if turns[1][0] == "assistant"]
    desk = Desk(folder, messages, *map(list, zip(*pairs[:ASKED], strict=True)))
    with Workspace(desk.workspace) as workspace:
        workspace.save(Profile("Sam"))
        large_workspace.fill(workspace, pool, messages)
        waiting = enumerate(islice(cycle(pairs), messages // 20))
        threads = (Thread("native", f"open-{n}", [Post("user", asked)]) for n, (asked, _) in waiting)
        saving.import_threads(workspace, threads, "tickets")
        Suggester(workspace).refresh()
    _write_files(desk, pairs)
    return desk


def _write_files(desk: Desk, pairs: list[tuple[str, str]]) -> None:
    (exports := desk.folder / "exports").mkdir()
    rows = ((n, f"{asked} Order {n}.", told) for n, (asked, told) in enumerate(cycle(pairs), 1))
    for name, write in FORMATS.items():
        write(exports / name, list(islice(rows, desk.messages // 2)))
    write_tweets(exports / "tweets", desk.messages, shuffled=False)
    tickets = (
        {"id": n, "messages": [{"role": "user", "content": text}]} for n, text in enumerate(desk.questions)
    )
    (desk.folder / "questions").write_text("\n".join(map(json.dumps, tickets)), "utf-8")
    (desk.folder / "replies").write_text("\n".join(" ".join(text.split()) for text in desk.replies), "utf-8")


def scene(part: str, desk: Desk) -> AbstractContextManager[bool]:
    """Yields whether the part can run on this machine. Afterwards, it checks that the work was done."""
    scenes = {"importing": _importing, "learning": _learning, "mail": _mail, "team": _team}
    return scenes[part](desk) if part in scenes else nullcontext(True)


@contextmanager
def _importing(desk: Desk) -> Iterator[bool]:
    before = _messages(desk)
    yield True
    assert _messages(desk) - before == (len(desk.exports) - 1) * desk.messages  # the last was undone


@contextmanager
def _learning(desk: Desk) -> Iterator[bool]:
    """A model that has learned all but the latest replies, so that each desk has as much to teach."""
    with Workspace(desk.workspace) as workspace:
        new_examples = make_split(workspace, models.STARTER, share=0).new_examples[:-UNLEARNED]
        folder = shutil.copytree(folder_of(workspace, models.STARTER), folder_of(workspace, "elder"))
        with workspace.database.write() as connection:
            models.add(connection, new_examples, id="elder", parent_id=models.STARTER, card=read_card(folder))
            models.activate(connection, "elder")
    yield True


@contextmanager
def _mail(desk: Desk) -> Iterator[bool]:
    if not mail_servers.dovecot_program():
        yield False
        return
    logging.getLogger("mail.log").setLevel(logging.ERROR)  # aiosmtpd warns at every sign-in
    host, certificates = mail_servers.HOST, mail_servers.write_certificates(desk.folder)
    with (
        mail_servers.running_dovecot(certificates) as (imap_port, _),
        mail_servers.running_post_office(certificates) as (office, smtp_port),
    ):
        servers = {"imap_host": host, "imap_port": imap_port, "smtp_host": host, "smtp_port": smtp_port}
        settings = MailSettings(mail_servers.US, authority=str(certificates / "authority.pem"), **servers)
        mail_traffic.connect(desk, settings, mail_servers.PASSWORD)
        yield True
    assert len(office.envelopes) == desk.messages // mail_traffic.MESSAGES_TO_AN_ANSWER


@contextmanager
def _team(desk: Desk) -> Iterator[bool]:
    if not postgres.programs():
        yield False
        return
    with postgres.Postgres(durable=True) as server:
        (desk.folder / "url").write_text(server.empty_database(), "utf-8")
        yield True


def _messages(desk: Desk) -> int:
    with Workspace(desk.workspace) as workspace, workspace.database.read() as connection:
        return connection.scalar(select(func.count()).select_from(schema.messages))
