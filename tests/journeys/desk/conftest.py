from datetime import timedelta

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from store import library, tickets
from store.keys import new_id, now
from suggest_app.importers.saving import import_threads
from suggest_app.importers.threads import Person, Post, Thread
from suggest_app.ui.actions import WindowAction
from suggest_app.workflows.queue import all_replies

HISTORY = [
    ("Where is my parcel?", "Sorry for the wait. Could you send us your order number, so we can trace it?"),
    ("My parcel has not come yet", "Parcels with Zipwick usually take three working days."),
    ("The parcel is late", "You can follow your parcel on the Zipwick tracking page."),
    ("I want a refund for the broken lamp", "I have refunded the lamp in full."),
    ("How do I reset my password?", "Choose Forgot password on the login page and follow the link."),
    ("Can I return boots that are too small?", "Yes, unworn boots can be returned within thirty days."),
    ("Thanks, that fixed it!", "Wonderful, we are so glad to hear it!"),
]


@pytest.fixture
def arrive(workspace):
    """Adds a ticket, or a message to the thread of that name, and returns the ticket's id."""

    def arrive_(*posts, name=None, minutes=0, customer="Ada Byron", as_="tickets", subject=""):
        name, at = name or new_id(), now() - timedelta(minutes=minutes)
        posts = [Post("user", post, post[:40], at) if isinstance(post, str) else post for post in posts]
        person = Person(customer, f"{customer.split()[0].lower()}@example.com")
        import_threads(workspace, [Thread("native", name, posts, subject, person)], as_)
        with workspace.database.read() as connection:
            return tickets.named(connection, name).id

    return arrive_


@pytest.fixture
def open_desk(workspace, load, window, settle):
    load(*HISTORY * 3)  # so that each reply has gone to three customers, and may be a card
    with workspace.database.write() as connection:
        library.add_macro(
            connection, "Warranty", "Hi {customer_name}, your {product} is covered until {date}."
        )
        library.add_macro(connection, "Opening hours", "We are open from nine to five on weekdays.")

    def open_():
        page = window.show_page(WindowAction.DESK)
        settle()
        return page

    return open_


@pytest.fixture
def full_set(load):
    """Gives the first ticket three cards and more to ask for. Name it before `desk`.

    A question that the team always answers in one way gets only that card.
    """
    answers = [
        "Please check whether a neighbour has taken it in.",
        "Could you confirm the postcode for the delivery?",
        "The tracking link is in your confirmation mail.",
        "Which day did you place the order on?",
    ]
    load(*[("Where is my parcel?", answer) for answer in answers] * 3)


@pytest.fixture
def ids(arrive):
    return [
        arrive("Where is my parcel?", name="first", minutes=180),
        arrive("The lamp is broken and I am furious. I want a refund.", minutes=90, customer="Ben Okoro"),
        arrive("How do I reset my password?", minutes=5, customer="Cy Tran"),
    ]


@pytest.fixture
def desk(ids, open_desk):
    """The desk, open on the oldest of three tickets."""
    return open_desk()


@pytest.fixture
def editor(desk):
    return desk.view.composer.reply


@pytest.fixture
def cards(desk):
    return desk.view.suggestions


@pytest.fixture
def write(qapp):
    return lambda text: QTest.keyClicks(QApplication.focusWidget(), text)


@pytest.fixture
def choose(window, qtbot):
    """Presses keys in the menu that pops up."""

    def choose_(*keys):
        qtbot.waitUntil(lambda: QApplication.activePopupWidget() is not None)
        for key in keys:
            QTest.keyClick(QApplication.activePopupWidget(), key)
        QApplication.processEvents()
        window.activateWindow()  # offscreen, no window manager hands the focus back
        qtbot.waitUntil(window.isActiveWindow)

    return choose_


@pytest.fixture
def log(workspace):
    return lambda: list(all_replies(workspace))


@pytest.fixture(autouse=True)
def long_undo(monkeypatch):
    """However slow the machine, a send stays undoable unless a test asks otherwise."""
    monkeypatch.setattr("suggest_app.ui.desk.undo_send.UNDO_SECONDS", 600)


@pytest.fixture
def short_undo(monkeypatch):
    monkeypatch.setattr("suggest_app.ui.desk.undo_send.UNDO_SECONDS", 0.05)
