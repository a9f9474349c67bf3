"""Asks for the agent's name and signature, which is all that the first run asks for."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLayout, QLineEdit, QPlainTextEdit, QWidget

from suggest_app.ui.actions import WindowAction
from suggest_app.ui.dialogs import Dialog
from suggest_app.ui.shell import Shell
from suggest_app.ui.theme import ASSETS
from suggest_app.ui.widgets import button, column, label, row
from suggest_app.workflows.drafts import save_profile
from suggest_app.workspace import Profile, Workspace


@dataclass(frozen=True)
class Introduction:
    is_done: bool = False  # a member of a team has been asked for a signature on this machine


def introduce(shell: Shell, window: QWidget) -> None:
    """Welcome a new user. Joining a team sets a name but no signature, so a member is asked once too."""
    workspace = shell.workspace
    profile = workspace.load(Profile)
    if not profile.name:
        Welcome(shell, window).open()
    elif workspace.database.is_shared and not (profile.signature or workspace.load(Introduction).is_done):
        dialog, done = ProfileDialog(shell, window), partial(workspace.save, Introduction(is_done=True))
        dialog.finished.connect(lambda: shell.tasks.database(window, done))
        dialog.open()


class ProfileDialog(Dialog):
    def __init__(self, shell: Shell, parent: QWidget) -> None:
        super().__init__(parent, "Name and signature")
        self.setMinimumWidth(510)
        self._shell, profile = shell, shell.workspace.load(Profile)
        self.name = QLineEdit(profile.name, maxLength=80)
        self.name.setAccessibleName("Your name")
        self.signature = QPlainTextEdit(profile.signature, tabChangesFocus=True)
        self.signature.setAccessibleName("Signature")
        self.signature.setPlaceholderText(
            "Added to each reply. Left empty, it is the team's, if there is one."
        )
        self.signature.setFixedHeight(76)
        self.problem = label(kind="error", wrap=True)
        fields = label("Your name", "strong"), self.name, 6, label("Signature", "strong"), self.signature
        self.setLayout(column(self._heading(), 12, *fields, self.problem, self._buttons(), gap=6, margin=28))

    def _heading(self) -> QLayout:
        return column(label("Name and signature", "title"))

    def _buttons(self) -> QLayout:
        save = button("Save", self._save, "primary")
        save.setDefault(True)
        return row(None, button("Cancel", self.reject), save)

    def _save(self, then: WindowAction | None = None) -> None:
        if not (name := " ".join(self.name.text().split())):
            self.problem.setText("Type your name. Your replies are logged under it.")
            self.name.setFocus()
            return
        work = partial(_store, self._shell.workspace, Profile(name, self.signature.toPlainText().strip()))
        options = {"failed": self.problem.setText, "changes": ["tickets"]}
        self._shell.tasks.database(self, work, lambda _: self._saved(then), **options)

    def _saved(self, then: WindowAction | None) -> None:
        self.accept()
        if then:
            self._shell.requested.emit(then)


def _store(workspace: Workspace, profile: Profile) -> None:
    from suggest_app.workflows.team import follow_signature  # the keyring would delay the window's start

    save_profile(workspace, profile)
    follow_signature(workspace)


class Welcome(ProfileDialog):
    def _heading(self) -> QLayout:
        self.setWindowTitle("Welcome")
        logo = label()
        logo.setPixmap(QIcon(str(ASSETS / "icon.svg")).pixmap(44))
        about = (
            "Three suggested replies beside every ticket, learned from your team and kept on this machine."
        )
        return column(logo, 6, label("Welcome to Suggest", "title"), label(about, "muted", wrap=True), gap=4)

    def _buttons(self) -> QLayout:
        self.demo = button("Try the demo", partial(self._save, WindowAction.DEMO), "primary", "spark")
        self.importing = button(
            "Import your history…", partial(self._save, WindowAction.IMPORT), icon="import"
        )
        self.demo.setDefault(True)
        return row(button("Go to the desk", self._save, "quiet"), None, self.importing, self.demo)
