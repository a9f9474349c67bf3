"""Writes every screen of the demo, in both themes, at 1280x720.

python -m benchmarks.screenshots FOLDER [--only desk]

The pictures in docs/images are taken with the font Inter installed.
"""

from collections.abc import Iterator
from email.message import EmailMessage
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import typer
from PySide6.QtGui import QIcon, QPainter
from PySide6.QtWidgets import QApplication

from benchmarks import large_workspace
from benchmarks.ui_driver import pause, press, settle, window_on, write
from suggest_app.channels.mail.parsing import read_message
from suggest_app.importers.saving import import_threads
from suggest_app.ui.actions import WindowAction
from suggest_app.ui.desk.snooze_dialog import SnoozeDialog
from suggest_app.ui.library_page import VIEWS
from suggest_app.ui.main_window import MainWindow
from suggest_app.ui.navigation import PAGES
from suggest_app.ui.profile_dialog import Welcome
from suggest_app.ui.theme import ASSETS
from suggest_app.workflows import backup, drafts, queue, sessions
from suggest_app.workflows.demo import open_demo
from suggest_app.workspace import Profile, Workspace

DIALOGS = (
    WindowAction.IMPORT,
    WindowAction.EXPORT,
    WindowAction.MAIL,
    WindowAction.OUTBOX,
    WindowAction.PROFILE,
    WindowAction.SHORTCUTS,
)


def main(folder: Path, only: list[str] | None = None) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch:
        for workspace, tour in (
            (open_demo(Path(scratch)), demo_tour),
            (Workspace(Path(scratch)), first_tour),
        ):
            with workspace, window_on(workspace) as window:
                settle(window)
                for name in tour(window):
                    settle(window)
                    if not only or name in only:
                        photograph(window, folder, name)


def photograph(window: MainWindow, folder: Path, name: str) -> None:
    for theme in ("dark", "light"):
        window.choose_theme(theme)
        pause(0.3)
        settle(window)
        picture = window.grab()
        if dialog := QApplication.activeModalWidget():
            with QPainter(picture) as painter:
                painter.fillRect(window.rect(), "#66000000")
                painter.drawPixmap(window.rect().center() - dialog.rect().center(), dialog.grab())
        picture.save(str(folder / f"{name}-{theme}.png"))


def demo_tour(window: MainWindow) -> Iterator[str]:
    yield from desk_tour(window)
    yield from team_tour(window)
    yield from care_tour(window)
    window.toast.hide()
    for page in (WindowAction.LIBRARY, WindowAction.INSIGHTS, WindowAction.MODELS):
        window.show_page(page)
        yield page.name.lower()
    yield from supervisor_tour(window)
    window.show_page(WindowAction.DESK)
    for dialog in DIALOGS:
        window.shell.requested.emit(dialog)
        yield dialog.name.lower()
        QApplication.activeModalWidget().close()


def desk_tour(window: MainWindow) -> Iterator[str]:
    desk = window.show_page(WindowAction.DESK)
    tickets = []
    for entry in desk.queue.model.entries:
        desk.queue.choose(entry.id)
        settle(window)
        tickets.append(desk.view.ticket)

    def open_first(wanted: list) -> None:
        desk.queue.choose(wanted[0].id)
        settle(window)

    open_first([each for each in tickets if any(post.kind == "note" for post in each.messages)])
    press("Alt+1")
    yield "desk"
    desk.view.suggestions.set_tone(1)
    press("Alt+R")
    yield "rewrite"
    press("Esc")
    press("Ctrl+Return")
    open_first([each for each in tickets if len(each.conversation.messages) >= 3])
    press("Alt+Q")
    write("Sorry, teh {product} /return")
    yield "search"
    press("Esc")
    press("Alt+Y")
    write("sorry, ask order no, refund 5 days")
    press("Return")
    yield "steering"
    press("Esc")
    window.set_compact(True)
    yield "compact"
    window.set_compact(False)
    open_first([each for each in tickets if "passed away" in each.conversation.messages[-1].content])
    press("Alt+N")
    yield "note"
    open_first([each for each in tickets if each.earlier])
    press("Alt+H")
    yield "earlier"
    QApplication.activeModalWidget().close()
    window.activateWindow()
    open_first([each for each in tickets if "Rockies" in each.entry.subject])
    press("Alt+1")
    window.toast.hide()
    yield "letter"
    open_first([each for each in tickets if "Washing" in each.entry.subject])
    press("Alt+7")
    press("Alt+7")
    yield "article"
    press("Alt+O")
    press("Alt+I")
    yield "similar"
    open_first([each for each in tickets if "Wanderschuhe" in each.entry.subject])
    yield "language"
    yield from mail_tour(window)


def mail_tour(window: MainWindow) -> Iterator[str]:
    """Answer a made-up mail that has a picture, and then work on the queue."""
    workspace, desk = window.shell.workspace, window.show_page(WindowAction.DESK)
    picture, mail = workspace.folder.parent / "tent.png", EmailMessage()
    QIcon(str(ASSETS / "icon.svg")).pixmap(600).save(str(picture))
    mail["From"], mail["To"], mail["Subject"] = "Ann Lee <ann@example.com>", "help@shop.example", "Torn tent"
    mail.set_content("Hello,\n\nMy new tent tore along a seam on the first night. What can you do?\n\nAnn")
    mail.add_attachment(picture.read_bytes(), "image", "png", filename=picture.name)
    import_threads(workspace, [read_message(bytes(mail))])
    desk.queue.choose(queue.listing(workspace, "open", "tore along a seam", 1)[0].id)
    settle(window)
    drafts.attach(workspace, desk.queue.current, [picture], is_note=False)
    desk.refresh()
    desk.view.composer.reply.insert("Hi Anna,\n\nSorry! Please use **this label**:\n- print it\n- tape it on")
    settle(window)
    press("Ctrl+Return")
    yield "objection"
    press("Ctrl+L")
    yield "fields"
    press("Esc")
    for name, open_dialog in (
        ("picture", partial(press, "Alt+B")),
        ("snooze", lambda: SnoozeDialog(window, print).open()),
    ):
        open_dialog()
        yield name
        QApplication.activeModalWidget().close()
        window.activateWindow()
    desk.queue.choose(desk.queue.model.entries[0].id)
    settle(window)
    for keys in ("Alt+X", "Alt+X", "Ctrl+=", "Ctrl+="):
        press(keys)
    yield "selection"
    press("Alt+Shift+X")
    window.zoom(0)


def team_tour(window: MainWindow) -> Iterator[str]:
    workspace, desk = window.shell.workspace, window.show_page(WindowAction.DESK)
    sam = workspace.load(Profile)
    workspace.save(Profile("Kim"))
    sessions.take_over(workspace, desk.queue.current, "another desk")
    workspace.save(sam)
    desk.refresh()
    yield "claim"
    sessions.leave(workspace, "another desk")
    # Staged, as the demo has no server to stop.
    window.shell.tasks.outage.changed.emit("The database cannot be reached. Check the network.")
    yield "outage"
    window.shell.tasks.outage.changed.emit("")


def care_tour(window: MainWindow) -> Iterator[str]:
    window.backup_menu.back_up(window.shell.workspace.folder.parent / backup.suggested_name())
    yield "backup"
    window.shell.requested.emit(WindowAction.ERASE)
    QApplication.activeModalWidget().in_hand.click()
    yield "erase"
    QApplication.activeModalWidget().close()


def supervisor_tour(window: MainWindow) -> Iterator[str]:
    window.show_page(WindowAction.LIBRARY).views.setCurrentIndex(list(VIEWS).index("proposals"))
    yield "proposals"
    review = window.show_page(WindowAction.REVIEW)
    settle(window)
    review.queue.go_to(1)
    yield "review"
    for name in ("correct", "reject", "approve_unchanged"):
        getattr(review, name)()
        yield name
        QApplication.activeModalWidget().close()
    large_workspace.fill(
        window.shell.workspace, large_workspace.read_pool([ASSETS / "demo/history.jsonl"]), 10_000
    )
    window.show_page(WindowAction.INSIGHTS)
    yield "busy-insights"


def first_tour(window: MainWindow) -> Iterator[str]:
    Welcome(window.shell, window).open()
    yield "welcome"
    QApplication.activeModalWidget().close()
    for page in PAGES:
        window.show_page(page)
        yield f"empty-{page.name.lower()}"


if __name__ == "__main__":
    typer.run(main)
