"""What the manual shows and promises of the engine's Python interface."""

import re
import socket
from pathlib import Path

import engine


def test_the_manuals_example_prints_what_it_says(capsys):
    page = (Path(__file__).parents[2] / "docs" / "engine.md").read_text("utf-8")
    code = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    exec(code, {})
    assert capsys.readouterr().out == "".join(re.findall("  # (.*\n)", code))


def test_neither_training_nor_the_engine_uses_the_network(starter, history, ask, monkeypatch, tmp_path):
    tried = []
    monkeypatch.setenv("SUGGEST_ENCODER", "nobody/not-downloaded")
    for owner, name in ((socket, "getaddrinfo"), (socket.socket, "connect"), (socket.socket, "sendto")):
        monkeypatch.setattr(owner, name, lambda *arguments, **_: tried.append(arguments) or [])
    engine.train(history[:40], tmp_path / "model", starter, device="cpu")
    desk, ticket = engine.Engine(tmp_path / "model", device="cpu"), ask("Where is my order?")
    desk.update_library(history)
    assert desk.suggest(ticket).items and desk.rewrite("Sorry for the wait.", -1, ticket)
    assert desk.complete(ticket, "Could you send me your order nu") and not tried


def test_a_card_number_or_password_is_a_slot_however_many_customers_were_told_it(desk, habit, cards):
    reply = "Please try again with the card 4111 1111 1111 1111. The test password is Tr0ub4dor."
    desk.update_library(habit("My payment failed.", reply))
    offered = " ".join(cards(desk, "My payment failed."))
    assert "{card_number}" in offered and "{secret}" in offered
    assert "4111" not in offered and "Tr0ub4dor" not in offered
