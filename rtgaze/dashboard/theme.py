"""Colours. Those that carry meaning are Okabe and Ito's, which colour-blind people can tell apart."""

from typing import NamedTuple

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QWidget


class Theme(NamedTuple):
    name: str
    window: str
    panel: str
    line: str
    quiet: str
    ink: str
    accent: str
    good: str
    bad: str
    right: str  # the right eye; the left is drawn in ink
    target: str
    labels: tuple[str, ...]  # by label


DARK = Theme(
    "dark", "#0f1216", "#181c22", "#2c333d", "#93a0b0", "#e8edf3",
    "#56b4e9", "#2fc79b", "#ff7a45", "#e591c0", "#e6b800",
    ("#39414d", "#3f9bd8", "#f0742a", "#14b88a", "#f0e442", "#8a93a0"),
)  # fmt: skip
LIGHT = Theme(
    "light", "#e9ecf0", "#ffffff", "#d5dae1", "#596574", "#16202b",
    "#0072b2", "#007f5c", "#c2410c", "#c2599a", "#c98a00",
    ("#e2e6eb", "#0072b2", "#d55e00", "#009e73", "#e0c800", "#7d8793"),
)  # fmt: skip
THEMES = {theme.name: theme for theme in (DARK, LIGHT)}


def colour(name: str, opacity: float = 1.0) -> QColor:
    made = QColor(name)
    made.setAlphaF(opacity)
    return made


def blend(over: str, under: str, share: float) -> QColor:
    """An opaque tint, which is quicker to fill with than a translucent one."""
    top, bottom = QColor(over).getRgb(), QColor(under).getRgb()
    return QColor(*(round(share * a + (1 - share) * b) for a, b in zip(top, bottom, strict=True)))  # type: ignore[call-overload]


def wear(theme: Theme, window: QWidget) -> None:
    QApplication.setPalette(_palette(theme))
    window.setStyleSheet(_style_sheet(theme))


def _palette(theme: Theme) -> QPalette:
    made, role = QPalette(QColor(theme.panel), QColor(theme.window)), QPalette.ColorRole
    for roles, name in (
        ((role.Base, role.ToolTipBase, role.HighlightedText), theme.panel),
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), theme.ink),
        ((role.Highlight,), theme.accent),
        ((role.PlaceholderText,), theme.quiet),
    ):
        for each in roles:
            made.setColor(each, QColor(name))
    for each in (role.WindowText, role.Text, role.ButtonText):
        made.setColor(QPalette.ColorGroup.Disabled, each, blend(theme.quiet, theme.panel, 0.6))
    return made


def _style_sheet(theme: Theme) -> str:
    window, panel, line, quiet, ink, accent = theme[1:7]
    return f"""
        QMainWindow::separator {{ background: {window}; width: 5px; height: 5px; }}
        QToolBar {{ background: {window}; border: none; spacing: 4px; padding: 2px 4px 5px 4px; }}
        QToolBar::separator {{ background: {line}; width: 1px; margin: 4px 5px; }}
        QToolButton, QPushButton {{ background: {panel}; border: 1px solid {line}; border-radius: 4px;
            padding: 3px 9px; }}
        QToolButton:hover, QPushButton:hover, QPushButton:default {{ border-color: {accent}; }}
        QToolButton:checked {{ background: {blend(accent, panel, 0.3).name()}; border-color: {accent}; }}
        QToolButton::menu-indicator {{ image: none; }}
        QLineEdit {{ border: 1px solid {line}; border-radius: 4px; padding: 3px 5px; background: {panel}; }}
        QLineEdit:focus {{ border-color: {accent}; }}
        QDockWidget {{ color: {quiet}; font-weight: bold; titlebar-close-icon: none; }}
        QDockWidget::title {{ background: {panel}; padding: 5px 8px 3px 8px; }}
        QTabBar::tab {{ background: {window}; color: {quiet}; padding: 4px 12px; }}
        QTabBar::tab:selected {{ background: {panel}; color: {ink}; border-bottom: 2px solid {accent}; }}
        QTableView, QListView {{ border: none; }}
        QHeaderView::section {{ background: {panel}; color: {quiet}; border: none; border-bottom: 1px solid {line};
            padding: 2px 3px; }}
        QScrollBar:vertical {{ background: {panel}; width: 9px; }}
        QScrollBar::handle:vertical {{ background: {line}; min-height: 24px; border-radius: 4px; }}
        QScrollBar::add-line, QScrollBar::sub-line {{ height: 0; }}
        QStatusBar::item {{ border: none; }}
        QMenu {{ border: 1px solid {line}; }}
    """
