"""Keeps a list's rows for its next items. Making and styling a widget takes far longer than filling it."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from PySide6.QtWidgets import QLayout, QWidget

Row = TypeVar("Row", bound=QWidget)
Item = TypeVar("Item")


class Stock(Generic[Row, Item]):
    """`make` builds the row for a position, and `put` writes an item over all that a row showed before."""

    def __init__(
        self, box: QLayout, make: Callable[[int], Row], put: Callable[[Row, Item], object], ready: int
    ) -> None:
        """`ready` rows are made now, and more when a list needs them."""
        self._box, self._make, self._put = box, make, put
        self._rows: list[Row] = []
        self._grow(ready)

    def fill(self, items: Sequence[Item]) -> list[Row]:
        """Show a row for each item and hide the others. Give those that are shown."""
        self._grow(len(items))
        for each, item in zip(self._rows, items, strict=False):
            self._put(each, item)
        for position, each in enumerate(self._rows):
            each.setVisible(position < len(items))
        return self._rows[: len(items)]

    def _grow(self, count: int) -> None:
        for position in range(len(self._rows), count):
            self._rows.append(made := self._make(position))
            made.hide()
            self._box.addWidget(made)
