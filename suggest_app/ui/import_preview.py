"""Shows the step before an import: ten pairs as they would be read, who the agents are, and the columns."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QHeaderView,
    QRadioButton,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from store.documents import DocumentKind
from suggest_app.formatting import counted, one_line
from suggest_app.importers.column_mapping import FIELDS, TableLayout
from suggest_app.importers.job import Mode
from suggest_app.importers.roster import AgentCandidate
from suggest_app.importers.tables import TableChoices, TableReader
from suggest_app.ui.widgets import Banner, Line, button, column, label, plain_tip, row, scrolling
from suggest_app.workflows.documents import DocumentCounts
from suggest_app.workflows.importing import PAIRS, ImportPreview

MAX_CANDIDATES = 100  # shown; the rest, who write least, go by the guess
_CELL_CHARACTERS = 240

_MODES: dict[Mode | DocumentKind, str] = {
    "history": "History: learn from it, and keep it out of the queue",
    "tickets": "Tickets: also queue what waits for an answer",
    "articles": "Help articles",
    "macros": "Macros",
}
_HEADING = re.compile(r"^# .*", re.MULTILINE)  # which would run into the text of a one-line cell
_USUAL = "message", "reply", "conversation", "role", "date"
_DATE_ORDERS = {"As the file shows": None, "Day first": True, "Month first": False}
_ABOUT_JIRA = "Jira's file does not say. If you tick this, any of them may be suggested to a customer."


class CheckStep(QWidget):
    def __init__(
        self,
        changed: Callable[[], None],
        start: Callable[[], None],
        back: Callable[[], None],
        may_teach: bool,
    ) -> None:
        super().__init__()
        self._preview: ImportPreview | None = None
        self._ticks: dict[str, bool] = {}  # what the user changed, by the person's key
        self.is_new = True  # these files have not been shown yet
        self.boxes: dict[str, QCheckBox] = {}
        self.title, self.problems = Line(kind="title"), Banner()
        self.modes = {mode: QRadioButton(name) for mode, name in _MODES.items()}
        self.modes["history" if may_teach else "tickets"].setChecked(True)
        self.pairs, self.columns = _pair_table(), ColumnsPanel(changed)
        self.start = button("Import", start, "primary")
        self._lay_out(back)
        for mode, choice in self.modes.items():
            choice.toggled.connect(lambda is_chosen: changed() if is_chosen else None)
            choice.setVisible(may_teach or mode == "tickets")

    @property
    def mode(self) -> Mode | DocumentKind:
        return next(mode for mode, choice in self.modes.items() if choice.isChecked())

    @property
    def choices(self) -> TableChoices:
        return self.columns.choices

    @property
    def candidates(self) -> list[AgentCandidate]:
        return self._preview.candidates if self._preview else []

    @property
    def agents(self) -> set[str]:
        ticks = dict.fromkeys(self._preview.agents if self._preview else (), True) | self._ticks
        return {key for key, ticked in ticks.items() if ticked}

    def reset(self, paths: Sequence[Path]) -> None:
        self.title.setText(f"Import {paths[0].name if len(paths) == 1 else counted(len(paths), 'file')}")
        self._ticks, self.is_new = {}, True
        if self.mode in ("articles", "macros"):  # that was said of other files
            with QSignalBlocker(self.modes["history"]):
                self.modes["history"].setChecked(True)
        self.columns.reset()

    def wait(self) -> None:
        self.start.setEnabled(False)

    def display(self, preview: ImportPreview) -> None:
        self._preview = preview
        remarks = [remark[:300] for remark in preview.counts.remarks(at_most=2)]
        self.problems.say("\n".join(remarks))
        self.columns.display(preview.tables)
        self._list_agents(preview)
        self._show_pairs(preview)
        self.start.setEnabled(bool(preview.threads))
        self._side.setVisible(bool(self.boxes or preview.named_agents() or preview.tables.has_any))
        if self.is_new and _all_wait(preview):
            self.modes["tickets"].setChecked(True)
        self.is_new = False

    def display_documents(self, counts: DocumentCounts) -> None:
        """Show the first articles or macros as a customer would get them."""
        with QSignalBlocker(self.modes[counts.kind]):  # it may have been guessed, and needs no second look
            self.modes[counts.kind].setChecked(True)
        found = [document for _, document in counts.documents.values()]
        self.problems.say("\n".join(remark[:300] for remark in counts.remarks(at_most=2)))
        self._heading.setText(counted(len(found), counts.kind.removesuffix("s")))
        rows = [
            (each.title + " (internal)" * each.internal, _HEADING.sub("", each.text))
            for each in found[:PAIRS]
        ]
        self._fill_table(["Title", "Text"], rows)
        self.start.setEnabled(bool(found))
        self._side.hide()
        self.is_new = False

    def _lay_out(self, back: Callable[[], None]) -> None:
        self._about_agents, self._people = label(kind="muted", wrap=True), column()
        agents = label("Who are the agents?", "heading"), self._about_agents, self._people
        self._side = scrolling(column(*agents, 8, self.columns, None, margin=(0, 0, 8, 0)))
        self._side.setFixedWidth(340)
        self._heading = label(kind="heading")
        body = row((column(self._heading, (self.pairs, 1)), 1), self._side, gap=20)
        modes, footer = (
            row(*self.modes.values(), None, gap=24),
            row(button("Back", back), None, self.start),
        )
        self.setLayout(column(self.title, modes, self.problems, (body, 1), footer, gap=12))
        self.setFocusProxy(self.start)

    def _list_agents(self, preview: ImportPreview) -> None:
        for box in self.boxes.values():
            box.hide()
            box.deleteLater()
        agents = self.agents
        self.boxes = {
            one.person.key: self._box(preview, one, agents) for one in preview.candidates[:MAX_CANDIDATES]
        }
        named = ", ".join(preview.named_agents()[:8])[:300]
        by_file = f"The files say so themselves{f': {named}' if named else ''}."
        asking = "Tick those on your team. Only their messages are learned as replies."
        self._about_agents.setText(
            asking if self.boxes else by_file if preview.has_replies() else "No replies were found."
        )

    def _box(self, preview: ImportPreview, candidate: AgentCandidate, agents: set[str]) -> QCheckBox:
        def tick(ticked: bool) -> None:
            self._ticks[candidate.person.key] = ticked
            self._show_pairs(preview)

        text = self.fontMetrics().elidedText(
            " ".join(candidate.label.split()), Qt.TextElideMode.ElideRight, 290
        )
        box = QCheckBox(text.replace("&", "&&"))
        box.setChecked(candidate.person.key in agents)
        box.setToolTip(plain_tip(f"{candidate.label}\n{counted(candidate.messages, 'answer')}"))
        box.toggled.connect(tick)
        self._people.addWidget(box)
        return box

    def _show_pairs(self, preview: ImportPreview) -> None:
        pairs = preview.pairs(self.agents)
        self._heading.setText("The first pairs" if pairs else "No pairs to show")
        self._fill_table(["The customer wrote", "The team replied"], pairs)

    def _fill_table(self, headers: list[str], pairs: list[tuple[str, str]]) -> None:
        self.pairs.setHorizontalHeaderLabels(headers)
        self.pairs.setRowCount(len(pairs))
        for number, pair in enumerate(pairs):
            for side, text in enumerate(pair):
                words = one_line(text, _CELL_CHARACTERS)
                self.pairs.setItem(number, side, item := QTableWidgetItem(words or "(no reply)" * side))
                item.setToolTip(plain_tip(text))


def _all_wait(preview: ImportPreview) -> bool:
    """Tell whether every thread ends with the customer. As history, such files would teach little."""
    endings = [post.role for thread in preview.threads for post in thread.posts[-1:]]
    return set(endings) == {"user"}


def _pair_table() -> QTableWidget:
    table = QTableWidget(0, 2)
    table.setAccessibleName("The first pairs")
    table.setTabKeyNavigation(False)
    table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
    table.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
    table.setVerticalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
    table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
    table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    table.verticalHeader().hide()
    return table


class ColumnsPanel(QWidget):
    def __init__(self, changed: Callable[[], None]) -> None:
        super().__init__()
        self._changed, self.choices, self._shows_all = changed, TableChoices(), False
        self._layouts: list[TableLayout] = []
        self.tables, self.dates = _list("Table"), _list("Order of day and month")
        self.fields = {name: _list(field.label) for name, field in FIELDS.items()}
        self.dates.addItems(list(_DATE_ORDERS))
        self.all_public, self._jira = QCheckBox("None of them was internal"), QWidget()
        self._more = button("More columns", self._show_all, "link")
        self._mapping, self._ordering, self._form = QWidget(), QWidget(), QFormLayout()
        self._ordering.setLayout(row(label("Dates like 01/02"), (self.dates, 1)))
        for name, field in self.fields.items():
            self._form.addRow(label(FIELDS[name].label), field)
            field.activated.connect(lambda _, name=name: self._map(name))
        self._lay_out()
        self.tables.activated.connect(lambda _: self._fill())
        self.dates.activated.connect(lambda _: self._choose(day_first=_DATE_ORDERS[self.dates.currentText()]))
        self.all_public.clicked.connect(lambda ticked: self._choose(jira_all_public=ticked))

    def reset(self) -> None:
        self.choices = TableChoices()
        self.dates.setCurrentIndex(0)
        self.all_public.setChecked(False)
        self.tables.clear()

    def display(self, tables: TableReader) -> None:
        """Show the mapping of each table. Tables with the same headers share one."""
        self._layouts = list({layout.signature: layout for layout in tables.layouts}.values())
        current = self.tables.currentIndex()
        self.tables.clear()
        self.tables.addItems([layout.name for layout in self._layouts])
        self.tables.setCurrentIndex(max(0, min(current, len(self._layouts) - 1)))
        self.tables.setVisible(len(self._layouts) > 1)
        self._mapping.setVisible(bool(self._layouts))
        self._ordering.setVisible(tables.has_any)
        self._jira.setVisible(tables.has_jira)
        if self._layouts:
            self._fill()

    def _lay_out(self) -> None:
        about = label("Your choice is remembered for tables with these headers.", "muted", wrap=True)
        heading = label("Which column holds what?", "heading")
        self._mapping.setLayout(column(heading, about, self.tables, self._form, row(self._more, None)))
        warning = label(_ABOUT_JIRA, "muted", wrap=True)
        self._jira.setLayout(
            column(label("Could customers read the comments?", "heading"), warning, self.all_public, 8)
        )
        self.setLayout(column(self._jira, self._mapping, self._ordering))

    def _fill(self) -> None:
        layout = self._layouts[self.tables.currentIndex()]
        titles = [title[:60] or f"Column {number}" for number, title in enumerate(layout.header, 1)]
        for name, field in self.fields.items():
            field.clear()
            field.addItems(["None", *titles])
            field.setCurrentIndex(layout.mapping.get(name, -1) + 1)
            self._form.setRowVisible(field, self._shows_all or name in _USUAL or name in layout.mapping)

    def _show_all(self) -> None:
        self._shows_all = True
        self._more.hide()
        self._fill()

    def _map(self, name: str) -> None:
        """Give a field the chosen column, and take that from any other field: a column holds one thing."""
        layout, chosen = self._layouts[self.tables.currentIndex()], self.fields[name].currentIndex() - 1
        mapping = {
            other: column for other, column in layout.mapping.items() if other != name and column != chosen
        }
        layout.mapping = mapping | ({name: chosen} if chosen >= 0 else {})
        self._choose(mappings=self.choices.mappings | {layout.signature: layout.mapping})

    def _choose(self, **choice: Any) -> None:
        self.choices = replace(self.choices, **choice)
        self._changed()


def _list(name: str) -> QComboBox:
    box = QComboBox(minimumContentsLength=8)
    box.setAccessibleName(name)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    return box
