"""Asks for a helpdesk's address and sign-in, tries them, and keeps the connection."""

import threading
from functools import partial

from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from suggest_app.channels.helpdesks.settings import NAMES, REDIRECT_URL, HelpdeskSettings, settings_for
from suggest_app.errors import UserError
from suggest_app.ui.dialogs import Dialog
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import Banner, button, column, label, prose, row
from suggest_app.workspace import Workspace

# An example of each helpdesk's address, and where an agent finds the sign-in.
_HELP = {
    "zendesk": (
        "https://yourteam.zendesk.com",
        "An admin adds a public OAuth client once, in the Admin Center under Apps and integrations, with the "
        f"redirect URL {REDIRECT_URL}, and gives you its identifier. You then sign in with your browser.",
    ),
    "freshdesk": ("https://yourteam.freshdesk.com", "Your API key is under Profile settings in Freshdesk."),
    "zammad": (
        "https://help.example.com",
        "Make a token in Zammad under Profile, Token Access, with the rights of an agent and of a reader of "
        "the knowledge base.",
    ),
    "chatwoot": ("https://app.chatwoot.com", "Your access token is under Profile Settings in Chatwoot."),
    "rt": ("https://rt.example.com", "Make a token in Request Tracker under Settings, Auth Tokens."),
}


class ConnectDialog(Dialog):
    def __init__(self, shell: Shell, parent: QWidget) -> None:
        super().__init__(parent, "Connect a helpdesk")
        self._shell, self._cancelled = shell, threading.Event()
        self._saved = saved = shell.workspace.load(HelpdeskSettings)
        self.kind = QComboBox()
        for kind, name in NAMES.items():
            self.kind.addItem(name, kind)
        self.kind.setCurrentIndex(max(self.kind.findData(saved.kind), 0))
        self.url, self.client_id = QLineEdit(saved.url), QLineEdit(saved.client_id)
        self.token = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.authority = QLineEdit(saved.authority, placeholderText="Optional: your own authority's PEM file")
        self._help, self.outcome = prose(kind="muted"), Banner()
        self.connect_button = button("Connect", self._connect, "primary")
        self.disconnect_button = button("Disconnect", self._disconnect, "danger")
        self._build()
        self._follow_kind()
        self.kind.currentIndexChanged.connect(self._follow_kind)
        self.finished.connect(self._cancelled.set)
        shell.closing.connect(self._cancelled.set)

    def _build(self) -> None:
        self._form = QFormLayout()
        fields = {"Helpdesk": self.kind, "Address": self.url, "Token": self.token}
        for name, field in (fields | {"OAuth client": self.client_id, "Certificate": self.authority}).items():
            field.setAccessibleName(name)
            self._form.addRow(name, field)
        about = "Its tickets, macros and articles come in, and your replies are posted there in your name."
        if self._saved.url:
            about = f"You are connected to {self._saved.name} as {self._saved.user_name}."
        self.connect_button.setDefault(True)
        buttons = row(self.disconnect_button, None, button("Cancel", self.reject), self.connect_button)
        top = label("Connect a helpdesk", "heading"), prose(about)
        self.setLayout(column(*top, self._form, self._help, self.outcome, None, buttons, gap=12, margin=20))
        self.disconnect_button.setVisible(bool(self._saved.url))
        self.resize(540, 440)

    def _follow_kind(self) -> None:
        example, advice = _HELP[kind := self.kind.currentData()]
        self.url.setPlaceholderText(example)
        self._help.setText(advice)
        self._form.setRowVisible(self.token, kind != "zendesk")
        self._form.setRowVisible(self.client_id, kind == "zendesk")

    def _connect(self) -> None:
        try:
            typed = self.url.text(), self.client_id.text(), self.authority.text().strip()
            settings = settings_for(self.kind.currentData(), *typed)
        except UserError as error:
            self._failed(str(error))
            return
        self.connect_button.setEnabled(False)
        self.outcome.say("Allow access in your browser." if settings.oauth else "Signing in…", "neutral")
        token = "" if settings.oauth else self.token.text()
        work = partial(_connect, self._shell.workspace, settings, token, self._cancelled)
        self._shell.tasks.network(self, work, self._connected, failed=self._failed)

    def _connected(self, settings: HelpdeskSettings) -> None:
        self._shell.notify(
            f"Connected to {settings.name} as {settings.user_name}. The newest tickets come first."
        )
        self.accept()

    def _failed(self, cause: str) -> None:
        self.connect_button.setEnabled(True)
        self.outcome.say(cause, "danger")

    def _disconnect(self) -> None:
        work = partial(_disconnect, self._shell.workspace)
        self._shell.tasks.network(self, work, lambda _: self.accept(), failed=self._failed)


# These two import the HTTP libraries on the network lane, where that does not stall the window.
def _connect(
    workspace: Workspace, settings: HelpdeskSettings, token: str, cancelled: threading.Event
) -> HelpdeskSettings:
    from suggest_app.channels.helpdesks import accounts

    return accounts.connect(workspace, settings, token, cancelled)


def _disconnect(workspace: Workspace) -> None:
    from suggest_app.channels.helpdesks import accounts

    accounts.disconnect(workspace)
