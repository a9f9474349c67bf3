"""Line icons on a 24-point grid, drawn in the theme's colours at any pixel density."""

from functools import cache

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QIcon, QIconEngine, QPainter, QPixmap, QPixmapCache
from PySide6.QtSvg import QSvgRenderer

from suggest_app.ui.theme import colors

_RING = "M21 12a9 9 0 1 1-18 0a9 9 0 1 1 18 0"
_TRAY = "M4 15v3a2 2 0 0 0 2 2h12a2 2 0 0 0 2-2v-3"
PATHS = {
    "alert": "M12 4L2.5 20h19zM12 10v4.5M12 17.3v.2",
    "book": "M12 6.5C10 5 7 4.5 3.5 5v13c3.5-.5 6.5 0 8.5 1.5c2-1.5 5-2 8.5-1.5V5C17 4.5 14 5 12 6.5v13",
    "chart": "M4 4v16h16M9 16v-4M13.5 16V7M18 16v-6",
    "check": "M5 12.5l4.5 4.5L19 7",
    "clip": "M19 11.5l-7.2 7.2a4.6 4.6 0 0 1-6.5-6.5l7.5-7.5a3.1 3.1 0 0 1 4.4 4.4l-7.4 7.4"
    "a1.6 1.6 0 0 1-2.2-2.2l6.6-6.6",
    "clock": f"{_RING}M12 7v5l3 2",
    "copy": "M9 9h11v11H9zM15 5V4H4v11h1",
    "cross": "M6.5 6.5l11 11M17.5 6.5l-11 11",
    "done": f"{_RING}M8 12.3l2.8 2.7L16 9.5",
    "down": "M6 9l6 6l6-6",
    "export": f"{_TRAY}M12 15V4M7.5 8.5L12 4l4.5 4.5",
    "flag": "M5 21V4h14l-3 4.5l3 4.5H5",
    "folder": "M3 5h6l2 3h10v11H3z",
    "frown": f"{_RING}M8.5 16q3.5-3.5 7 0M9 9.5v.5M15 9.5v.5",
    "history": "M4 12a8 8 0 1 0 2.5-5.8L4 8.5M4 4v4.5h4.5M12 8v4l3 2",
    "import": f"{_TRAY}M12 4v11M7.5 10.5L12 15l4.5-4.5",
    "inbox": "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 2.5h5L16 13h5",
    "keyboard": "M2.5 6h19v12h-19zM6.5 10h.2M10 10h.2M14 10h.2M17.5 10h.2M8 14.5h8",
    "layers": "M12 3l9 5l-9 5l-9-5zM3 12l9 5l9-5M3 16l9 5l9-5",
    "left": "M15 5l-7 7l7 7",
    "lock": "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
    "mail": "M3 5h18v14H3zM3 7l9 6.5L21 7",
    "page": "M6 3h8l5 5v13H6zM14 3v5h5M9.5 12.5h6M9.5 16.5h6",
    "plus": "M12 5v14M5 12h14",
    "refresh": "M20 12a8 8 0 1 1-2.5-5.8L20 8.5M20 4v4.5h-4.5",
    "right": "M9 5l7 7l-7 7",
    "search": "M17 10.5a6.5 6.5 0 1 1-13 0a6.5 6.5 0 1 1 13 0M15.5 15.5L20 20",
    "send": "M21 3L3 10.5l7.5 3l3 7.5zM10.5 13.5L21 3",
    "skip": "M6 6l8 6l-8 6zM18 6v12",
    "slash": "M4 4h16v16H4zM14.5 8l-5 8",
    "smile": f"{_RING}M8.5 14q3.5 4 7 0M9 9.5v.5M15 9.5v.5",
    "spark": "M11 5q1 7 8 8q-7 1-8 8q-1-7-8-8q7-1 8-8zM19 3v4M17 5h4",
    "undo": "M9 5L4 10l5 5M4 10h11a4.5 4.5 0 0 1 0 9h-3",
    "user": "M16 8a4 4 0 1 1-8 0a4 4 0 1 1 8 0M4.5 20a7.5 5.5 0 0 1 15 0",
}


def icon(name: str, color: str = "muted") -> QIcon:
    """`color` is a field of the theme's Colors, or "white". The icon follows a change of theme."""
    return QIcon(_Glyph(name, color))


def draw(painter: QPainter, rect: QRect, name: str, color: str) -> None:
    _renderer(name, getattr(colors(), color, color)).render(painter, rect)


@cache
def _renderer(name: str, stroke: str) -> QSvgRenderer:
    svg = (
        f'<svg viewBox="0 0 24 24"><path d="{PATHS[name]}" fill="none" stroke="{stroke}" '
        'stroke-width="1.8" stroke-linecap="round" stroke-linejoin="round"/></svg>'
    )
    return QSvgRenderer(svg.encode())


class _Glyph(QIconEngine):
    def __init__(self, name: str, color: str) -> None:
        super().__init__()
        self._name, self._color = name, color

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        color = "accent" if state == QIcon.State.On else self._color
        square = QRect(rect.topLeft(), QSize(rect.height(), rect.height()))  # spare width parts it from text
        draw(painter, square, self._name, "outline" if mode == QIcon.Mode.Disabled else color)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        key = f"{self._name} {self._color} {colors().text} {size.width()} {size.height()} {mode} {state}"
        if not QPixmapCache.find(key, pixmap := QPixmap()):
            pixmap = QPixmap(size)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                self.paint(painter, QRect(QPoint(), size), mode, state)
            QPixmapCache.insert(key, pixmap)
        return pixmap

    def clone(self) -> QIconEngine:
        return _Glyph(self._name, self._color)
