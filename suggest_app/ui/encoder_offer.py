"""Offers the multilingual encoder to a team that writes in other languages, and downloads it on a yes."""

from functools import partial

from PySide6.QtWidgets import QWidget

from suggest_app.ui.dialogs import confirm
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import button, row
from suggest_app.workflows import assistance

QUESTION = (
    "Many of your team's replies are not in English. The multilingual encoder finds much better suggestions "
    "for those languages. It is a download of 470 MB, and you can go on working meanwhile."
)
FAILED = "The multilingual encoder could not be downloaded. Check the network, and try again."


class EncoderOffer(QWidget):
    """Shows a button in the status bar, but only while the encoder is wanted and missing."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(visible=False)
        self._shell, self._is_fetching = shell, False
        self.button = button("Get the multilingual encoder (470 MB)…", self._ask, "link")
        self.setLayout(row(self.button))

    def start(self) -> None:
        self._shell.tasks.subscribe(self, {"history", "models"}, self._check)
        self._check()

    def _check(self) -> None:
        # The status beside it already reports an engine that fails.
        self._shell.tasks.model(
            self, assistance.lacks_multilingual, done=self._checked, failed=lambda _: None, key="languages"
        )

    def _checked(self, is_lacking: bool) -> None:
        self.setVisible(is_lacking and not self._is_fetching)

    def _ask(self) -> None:
        confirm(self, QUESTION, "Download", self._fetch, is_harmless=True)

    def _fetch(self) -> None:
        self._is_fetching = True
        self.hide()
        fetch = partial(assistance.fetch_encoder, multilingual=True)
        self._shell.tasks.download(self, fetch, self._fetched, failed=lambda _: self._fetched(False))

    def _fetched(self, is_there: bool) -> None:
        self._is_fetching = False
        if is_there:
            self._shell.tasks.model(self, assistance.reload, changes=["models"])
        else:
            self._shell.warn(FAILED)
            self.show()
