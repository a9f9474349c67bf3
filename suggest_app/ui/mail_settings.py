"""Shows the dialog that connects a mailbox or a watched folder."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QComboBox,
    QFileDialog,
    QFormLayout,
    QLayout,
    QLineEdit,
    QSpinBox,
    QTabWidget,
    QWidget,
)

from suggest_app.channels.mail import connections
from suggest_app.channels.mail.settings import PROVIDERS, MailSettings
from suggest_app.ui.dialogs import Dialog, pick_files
from suggest_app.ui.shell import Shell
from suggest_app.ui.tasks import Callback, Task
from suggest_app.ui.widgets import Banner, button, column, label, row

_TEXTS = {
    "address": ("Address", "support@example.com"),
    "name": ("Sender name", "What customers see beside the address"),
    "aliases": ("Other addresses", "help@example.com, ann@example.com"),
    "username": ("User name", "The address if empty; your own for a shared mailbox"),
    "imap_username": ("Mailbox to read", ""),
    "imap_host": ("Incoming (IMAP)", "imap.example.com"),
    "smtp_host": ("Outgoing (SMTP)", "smtp.example.com"),
    "folder": ("Mailbox folder", "INBOX"),
    "authority": ("Own authority", "A PEM file, for a private certificate"),
    "client_id": ("Client ID", "From the app that you registered with the provider"),
    "authorize_url": ("Sign-in address", "https://"),
    "token_url": ("Token address", "https://"),
    "scope": ("Scopes", ""),
    "redirect_host": ("Redirect host", "127.0.0.1"),
    "watched_folder": ("Folder", "None is watched"),
}
_PORTS = {"imap": (993, 143), "smtp": (465, 587)}  # with TLS, with STARTTLS

Field = TypeVar("Field", bound=QWidget)


class SettingsForm(QTabWidget):
    method_changed = Signal(bool)  # true for OAuth
    secret_removed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.texts = {
            name: _named(QLineEdit(placeholderText=hint), title) for name, (title, hint) in _TEXTS.items()
        }
        self.ports = {kind: _named(QSpinBox(minimum=1, maximum=65535), f"{kind} port") for kind in _PORTS}
        self.tls = {kind: _choice(f"{kind} security", "TLS", "STARTTLS") for kind in _PORTS}
        self.provider = _choice("Provider", "Another provider", *PROVIDERS)
        self.method = _choice("Sign in with", "Password", "OAuth 2, in the browser")
        self.secret = _named(QLineEdit(echoMode=QLineEdit.EchoMode.Password), "Password or client secret")
        self.secret.setPlaceholderText("Leave empty to keep the one in the keyring")
        self._secret_label = label("Password")
        self.remove_secret_button = button("Remove", self.secret_removed.emit)
        self.remove_secret_button.setAccessibleName("Remove the saved client secret")
        self._build_tabs()
        for name in "address", "username", "imap_host":
            self.texts[name].textChanged.connect(self._show_mailbox)
        self.provider.activated.connect(self._use_provider)
        self.method.currentIndexChanged.connect(self._show_method)
        for kind, choice in self.tls.items():
            choice.activated.connect(partial(self._use_usual_port, kind))

    def display(self, settings: MailSettings) -> None:
        values = asdict(settings)
        for name, field in self.texts.items():
            field.setText(values[name])
            field.setCursorPosition(0)
        for kind in _PORTS:
            self.ports[kind].setValue(values[f"{kind}_port"])
            self.tls[kind].setCurrentIndex(values[f"{kind}_starttls"])
        known = [name for name, preset in PROVIDERS.items() if preset["imap_host"] == settings.imap_host]
        self.provider.setCurrentText(known[0] if known else self.provider.itemText(0))
        self.method.setCurrentIndex(settings.oauth)
        self._show_method()

    def settings(self) -> MailSettings:
        values: dict = {name: field.text().strip() for name, field in self.texts.items()}
        for kind in _PORTS:
            values[f"{kind}_port"] = self.ports[kind].value()
            values[f"{kind}_starttls"] = bool(self.tls[kind].currentIndex())
        for name in "folder", "redirect_host":
            values[name] = values[name] or getattr(MailSettings, name)
        return MailSettings(oauth=bool(self.method.currentIndex()), **values)

    def _build_tabs(self) -> None:
        self._account = self._tab("Account", "New mail becomes tickets. Suggest never deletes or marks it.")
        self._account.addRow("Provider", self.provider)
        self._add(self._account, "address", "name")
        for kind in _PORTS:
            host = self.texts[f"{kind}_host"]
            self._account.addRow(host.accessibleName(), row((host, 1), self.ports[kind], self.tls[kind]))
        self._account.addRow("Sign in with", self.method)
        self._add(self._account, "username", "client_id")
        self._account.addRow(self._secret_label, row((self.secret, 1), self.remove_secret_button))
        self._more = self._tab(
            "More", "Mail from the other addresses counts as the team's, not a customer's."
        )
        self._add(self._more, "aliases", "imap_username", "folder")
        self._more.addRow("Own authority", self._browsable("authority", QFileDialog.FileMode.ExistingFile))
        self._add(self._more, "authorize_url", "token_url", "scope", "redirect_host")
        watched = self._tab(
            "Watched folder", "Each file saved here comes in as tickets, and stays where it is."
        )
        watched.addRow("Folder", self._browsable("watched_folder", QFileDialog.FileMode.Directory))

    def _tab(self, title: str, explanation: str) -> QFormLayout:
        page = QWidget()
        form = QFormLayout(page, verticalSpacing=10, horizontalSpacing=16)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.setContentsMargins(0, 14, 0, 0)
        form.addRow(label(explanation, "muted"))
        self.addTab(page, title)
        return form

    def _add(self, form: QFormLayout, *names: str) -> None:
        for name in names:
            form.addRow(_TEXTS[name][0], self.texts[name])

    def _browsable(self, name: str, mode: QFileDialog.FileMode) -> QLayout:
        field = self.texts[name]
        browse = partial(
            pick_files, self, field.accessibleName(), mode, lambda paths: field.setText(str(paths[0]))
        )
        return row((field, 1), button("Choose…", browse))

    def _use_provider(self) -> None:
        if preset := PROVIDERS.get(self.provider.currentText()):
            usual = {name: value for name, value in asdict(MailSettings()).items() if name[:4] in _PORTS}
            values: dict = asdict(self.settings()) | usual | preset | {"oauth": True}
            self.display(MailSettings(**values))

    def _use_usual_port(self, kind: str, starttls: int) -> None:
        if self.ports[kind].value() in _PORTS[kind]:
            self.ports[kind].setValue(_PORTS[kind][starttls])

    def _show_method(self) -> None:
        oauth = bool(self.method.currentIndex())
        self.secret.clear()  # a password must not go out as a client secret
        self._secret_label.setText("Client secret, if any" if oauth else "Password")
        self._account.setRowVisible(self.texts["client_id"], oauth)
        for name in ("authorize_url", "token_url", "scope", "redirect_host"):
            self._more.setRowVisible(self.texts[name], oauth)
        self.remove_secret_button.setVisible(oauth)
        self._show_mailbox()
        self.method_changed.emit(oauth)

    def _show_mailbox(self) -> None:
        """Show whose mailbox is read while that field is left empty."""
        self.texts["imap_username"].setPlaceholderText(replace(self.settings(), imap_username="").imap_login)


def _choice(name: str, *options: str) -> QComboBox:
    made = _named(QComboBox(), name)
    made.addItems(options)
    return made


def _named(field: Field, name: str) -> Field:
    field.setAccessibleName(name)
    return field


class MailSettingsDialog(Dialog):
    def __init__(self, shell: Shell, parent: QWidget) -> None:
        super().__init__(parent, "Mail settings")
        self._shell = shell
        self._signing_in: Task | None = None
        self.form, self.message = SettingsForm(), Banner("neutral")
        self.test_button = button("Test connection", self._test, icon="refresh")
        self.sign_in_button = button("Sign in…", self._sign_in, icon="lock")
        self.save_button = button("Save", self._save, "primary")
        self.save_button.setDefault(True)
        buttons = row(
            self.test_button, self.sign_in_button, None, button("Cancel", self.reject), self.save_button
        )
        title = label("Mail settings", "heading")
        self.setLayout(column(title, (self.form, 1), self.message, buttons, gap=12, margin=20))
        self.resize(680, 580)
        self.form.method_changed.connect(self.sign_in_button.setVisible)
        self.form.secret_removed.connect(self._remove_secret)
        self.form.display(shell.workspace.load(MailSettings))
        self.finished.connect(lambda: self._signing_in and self._signing_in.cancel())

    def _test(self) -> None:
        self.message.say("Connecting…")
        work = partial(connections.check_connection, *self._entered())
        self._run(lambda _: work(), self._succeeded)

    def _sign_in(self) -> None:
        self.message.say("Allow access in your browser, then come back here.")
        work = partial(connections.sign_in, *self._entered())
        self._signing_in = self._run(lambda task: work(task.cancelled), self._succeeded)

    def _remove_secret(self) -> None:
        self.form.secret.clear()
        work = partial(connections.remove_client_secret, self.form.settings())
        self._run(lambda _: work(), self._succeeded)

    def _save(self) -> None:
        work = partial(connections.save_account, self._shell.workspace, *self._entered())
        self._run(lambda _: work(), lambda _: self.accept())

    def _entered(self) -> tuple[MailSettings, str]:
        return self.form.settings(), self.form.secret.text()

    def _run(self, work: Callable[[Task], object], done: Callback) -> Task:
        """Run work as a job of its own, since the keyring may wait for the user to unlock it."""
        failed = partial(self.message.say, tint="danger")
        return self._shell.tasks.job(self, work, done, failed=failed, key="account")

    def _succeeded(self, text: str) -> None:
        self.message.say(text, "success")
