"""Shows the state of the engine and of the database, and fetches the sentence encoder if it is missing."""

from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from engine.records import Progress
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import Banner, Line, announce, chip, plain_tip, row, set_kind
from suggest_app.workflows import assistance

PREVIEW = "Until then, suggestions come from word search of the latest replies."


class EngineStatus(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self._resting = ""
        self._has_tried_fetching = self._is_encoding = False
        self.text = Line(kind="small")
        self.bar = QProgressBar()
        self.bar.setMaximumWidth(110)
        self.bar.setVisible(False)
        self.bar.setAccessibleName("The engine's progress")
        self.training = chip(tint="accent")
        self.training.hide()
        self.setLayout(row(self.bar, (self.text, 1), self.training, margin=(10, 0, 0, 0)))
        shell.training_progressed.connect(self._show_training)
        shell.tasks.engine_progressed.connect(self._progressed)

    def start(self) -> None:
        """Load the model now, so that it is ready when the first ticket is."""
        self.text.setText("Starting the suggestion engine…")
        self._shell.tasks.subscribe(self, {"models", "history", "library"}, self._check)
        self._check()

    def _check(self) -> None:
        self._shell.tasks.model(self, assistance.state, done=self._checked, failed=self._rest, key="state")

    def _checked(self, state: assistance.EngineState) -> None:
        self._rest(" ".join(state.notices) or "Suggestions are made on this machine.")
        if state.lacks_encoder and not self._has_tried_fetching:
            self._has_tried_fetching = True
            self._shell.tasks.download(self, assistance.fetch_encoder, self._fetched, failed=self._rest)
        elif state.is_previewing and not self._is_encoding:
            self._is_encoding = True
            self._progressed(Progress("reading the reply library", 0))  # its process takes seconds to start
            self._shell.tasks.download(self, assistance.take_up_classifier, self._fitted, failed=self._fitted)

    def _fitted(self, _outcome: object) -> None:
        """Let the queue read moods and grave matters, long before the library is encoded."""
        self._shell.tasks.model(self, assistance.take_up_classifier, changes=["tickets"])
        self._shell.tasks.download(self, assistance.take_up_library, self._encoded, failed=self._encoded)

    def _encoded(self, _outcome: object) -> None:
        self._is_encoding = False
        self._rest(self._resting)
        self._shell.tasks.model(self, assistance.take_up_library, changes=["models", "library"])

    def _fetched(self, is_there: bool) -> None:
        self._rest(self._resting)
        if is_there:
            self._shell.tasks.model(self, assistance.reload, changes=["models"])

    def _progressed(self, progress: Progress | None) -> None:
        if progress is None:
            self._rest(self._resting)
            return
        self.text.setText(
            f"{progress.stage[:1].upper()}{progress.stage[1:]}… {PREVIEW * self._is_encoding}".strip()
        )
        self.bar.setValue(round(100 * progress.fraction))
        self.bar.show()

    def _show_training(self, progress: Progress | None) -> None:
        self.training.setText(f"Training: {progress.fraction:.0%}" if progress else "")
        self.training.setVisible(bool(progress))

    def _rest(self, text: str) -> None:
        """Show a text without the bar. While the library is being encoded, its progress stays instead."""
        self._resting = text
        self.setToolTip(plain_tip(text))
        if not self._is_encoding:
            self.text.setText(text)
            self.bar.hide()


class OutageBanner(QFrame):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        set_kind(self, "header")
        self._shell, self.message = shell, Banner()
        self.setLayout(row(self.message, margin=6))
        self.hide()
        shell.tasks.outage.changed.connect(self._follow)

    def _follow(self, cause: str) -> None:
        self.setVisible(bool(cause))
        if cause:
            self.message.say(f"{cause} Your drafts are kept, and Suggest carries on by itself.")
            announce(self, self.message.text())
        else:
            self._shell.notify("The database is back.")
