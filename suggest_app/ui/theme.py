"""The colours and type of the light and dark themes. style.qss turns them into the look of every widget."""

from dataclasses import asdict, dataclass
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import cast

from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication

ASSETS = Path(str(files("suggest_app.assets")))
TEXT_SIZE = 14  # pixels
TEXT_SIZES = 12, 13, TEXT_SIZE, 16, 18, 21, 24, 28


@dataclass(frozen=True, slots=True)
class Colors:
    """Each `x_soft` is a background on which `x` and `text` can be read."""

    rail: str
    canvas: str
    surface: str
    hover: str
    border: str
    outline: str
    text: str
    muted: str
    primary: str
    primary_hover: str
    accent: str
    accent_soft: str
    success: str
    success_soft: str
    warning: str
    warning_soft: str
    danger: str
    danger_soft: str


LIGHT = Colors(
    rail="#F0F1F5", canvas="#F8F8FA", surface="#FFFFFF", hover="#EDEEF3",
    border="#E3E4EA", outline="#CBCDD8", text="#1A1B23", muted="#616577",
    primary="#5457D6", primary_hover="#4548C2", accent="#4A4DCB", accent_soft="#ECEDFD",
    success="#17703F", success_soft="#E1F5E9", warning="#865400", warning_soft="#FEF3D6",
    danger="#B92B32", danger_soft="#FDE9EA",
)  # fmt: skip
DARK = Colors(
    rail="#0F1014", canvas="#15161B", surface="#1C1D24", hover="#272933",
    border="#2A2C36", outline="#424554", text="#E9EAF0", muted="#9B9FB2",
    primary="#5F62E0", primary_hover="#5356D2", accent="#A5A8FF", accent_soft="#272848",
    success="#6AD39A", success_soft="#173226", warning="#EFC267", warning_soft="#352C16",
    danger="#FF9498", danger_soft="#3D1F23",
)  # fmt: skip

_PALETTE = {
    "Window": "canvas", "Base": "surface", "AlternateBase": "canvas", "Button": "surface",
    "WindowText": "text", "Text": "text", "ButtonText": "text", "PlaceholderText": "muted",
    "ToolTipBase": "surface", "ToolTipText": "text", "Highlight": "primary", "Link": "accent",
}  # fmt: skip


def colors() -> Colors:
    """Give the colours in use. A widget that paints itself reads them at each paint or PaletteChange."""
    return DARK if QApplication.palette().window().color() == QColor(DARK.canvas) else LIGHT


def font(pixels: int = 13, weight: QFont.Weight = QFont.Weight.Normal) -> QFont:
    chosen = QApplication.font()
    chosen.setFamilies(["Inter", *(family for family in chosen.families() if family != "Inter")])
    chosen.setPixelSize(pixels)
    chosen.setWeight(weight)
    return chosen


def apply(theme: Colors, text_size: int = TEXT_SIZE) -> None:
    """Give every widget the theme. `text_size` is that of messages, drafts and cards."""
    app = cast(QApplication, QApplication.instance())
    if not app.styleSheet():
        app.setStyle("Fusion")
        app.setFont(font())
    sheet = Template((ASSETS / "style.qss").read_text(encoding="utf-8"))
    look = sheet.substitute(asdict(theme), icons=(ASSETS / "icons").as_posix(), text_size=f"{text_size}px")
    if look != app.styleSheet():
        app.setPalette(_palette(theme))
        app.setStyleSheet(look)


def _palette(theme: Colors) -> QPalette:
    palette = QPalette(QColor(theme.surface), QColor(theme.canvas))
    for role, token in _PALETTE.items():
        palette.setColor(QPalette.ColorRole[role], QColor(getattr(theme, token)))
    palette.setColor(QPalette.ColorRole.HighlightedText, QColor("white"))
    return palette
