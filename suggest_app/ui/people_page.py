"""Shows the People page: who shares this workspace and in which role, and the team's signature."""

from functools import partial

from PySide6.QtGui import QGuiApplication, QShowEvent
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from store.roles import Role
from store.team import TeamMember
from suggest_app.ui.dialogs import Dialog, confirm
from suggest_app.ui.filters import DropDown
from suggest_app.ui.shell import Shell
from suggest_app.ui.team_dialog import TeamDialog
from suggest_app.ui.widgets import (
    EmptyState,
    Line,
    button,
    chip,
    column,
    frame,
    label,
    refill,
    row,
    scrolling,
)
from suggest_app.workflows import team
from suggest_app.workflows.team import Invitation

_ROLES = {"agent": "Agent", "supervisor": "Supervisor"}
_ALONE = (
    "This workspace serves one machine",
    "To add people, move it to a PostgreSQL server. If your team has done that already, join them.",
)
_ABOUT_SIGNATURE = (
    "It is added to the replies of everyone who has written none of their own. {agent_name} is their name."
)


class PeoplePage(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell, self._workspace = shell, shell.workspace
        self.name = QLineEdit(placeholderText="The name that they sign in with")
        self.role = DropDown("Role", _ROLES)
        self.signature = QPlainTextEdit(tabChangesFocus=True, placeholderText="Kind regards,\n{agent_name}")
        self.add_button, self.save = button("Add", self._add, "primary", "plus"), button("Save", self._save)
        self.move_button = button("Move to a server…", partial(self._go_to_server, is_move=True), "primary")
        self.join_button = button("Join a team…", partial(self._go_to_server, is_move=False))
        self.people, self._names = column(gap=4), set[str]()
        self.name.returnPressed.connect(self._add)
        self._lay_out()

    def showEvent(self, event: QShowEvent) -> None:
        self._shell.tasks.database(self, partial(team.signature, self._workspace), self._show_signature)
        self._load()

    def _load(self) -> None:
        if self._workspace.database.is_shared:
            self._shell.tasks.database(self, partial(team.members, self._workspace), self._list, key="people")

    def _go_to_server(self, is_move: bool) -> None:
        TeamDialog(self._shell, self, is_move=is_move).open()

    def _show_signature(self, text: str) -> None:
        if not self.signature.document().isModified():
            self.signature.setPlainText(text)

    def _list(self, found: tuple[list[TeamMember], str]) -> None:
        everyone, me = found
        self._names = {person.name for person in everyone}
        refill(self.people, (self._row(person, person.name == me) for person in everyone))

    def _row(self, person: TeamMember, is_me: bool) -> QWidget:
        other: Role = "agent" if person.role == "supervisor" else "supervisor"
        actions = [label("You", "muted")] if is_me else [
            button(f"Make {other}…", partial(self._renew, person.name, other), "quiet"),
            button("New password…", partial(self._renew, *person), "quiet"),
            button("Remove…", partial(self._remove, person.name), "quiet"),
        ]  # fmt: skip
        role = chip(_ROLES[person.role], "accent" if person.role == "supervisor" else "neutral")
        return frame(row((Line(person.name, "strong"), 1), role, *actions, margin=(12, 8, 12, 8)))

    def _add(self) -> None:
        if name := self.name.text().strip():
            (self._renew if name in self._names else self._invite)(name, self.role.currentData())

    def _renew(self, name: str, role: Role) -> None:
        question = f"Give {name} the role of {role} and a new password? They must then join again with it."
        confirm(self, question, "Change", partial(self._invite, name, role))

    def _invite(self, name: str, role: Role) -> None:
        def invited(invitation: Invitation) -> None:
            self.name.clear()
            self._load()
            InvitationDialog(self, name, invitation).open()

        work = partial(team.add, self._workspace, name, role)
        self._shell.tasks.database(self, work, invited, changes=["library"])

    def _remove(self, name: str) -> None:
        work = partial(team.remove, self._workspace, name)
        remove = partial(self._shell.tasks.database, self, work, lambda _: self._load(), changes=["library"])
        confirm(
            self, f"Remove {name}? They lose access at once. Their replies stay in the log.", "Remove", remove
        )

    def _save(self) -> None:
        def saved(_: None) -> None:
            self.signature.document().setModified(False)
            self._shell.notify("Saved the team's signature.")

        work = partial(team.share_signature, self._workspace, self.signature.toPlainText())
        self._shell.tasks.database(self, work, saved, changes=["library"])

    def _lay_out(self) -> None:
        self.name.setAccessibleName("Name")
        self.signature.setAccessibleName("The team's signature")
        self.signature.setFixedHeight(130)
        adding = row((self.name, 3), (self.role, 1), self.add_button)
        is_shared = self._workspace.database.is_shared
        if is_shared:
            people = column(adding, (scrolling(column(self.people, None)), 1))
        else:
            people = column(frame(column(EmptyState("user", *_ALONE, self.move_button, self.join_button))))
        about = label("The team's signature", "strong"), label(_ABOUT_SIGNATURE, "muted", wrap=True)
        signing = column(frame(column(*about, self.signature, row(None, self.save), margin=16)), None)
        body = row((people, 3), (signing, 2), gap=16)
        self.setLayout(column(label("People", "title"), (body, 1), gap=12, margin=(24, 16, 24, 16)))
        self.setFocusProxy(self.name if is_shared else self.signature)


class InvitationDialog(Dialog):
    def __init__(self, parent: QWidget, name: str, invitation: Invitation) -> None:
        super().__init__(parent, "Invitation")
        self.text = QPlainTextEdit(invitation.instructions(name), readOnly=True, tabChangesFocus=True)
        self.text.setAccessibleName("Invitation")
        copy = button(
            "Copy", lambda: QGuiApplication.clipboard().setText(self.text.toPlainText()), icon="copy"
        )
        buttons = row(None, copy, button("Close", self.accept, "primary"))
        self.setLayout(
            column(label(f"Pass this on to {name}", "heading"), self.text, buttons, gap=12, margin=20)
        )
        self.resize(680, 220)
