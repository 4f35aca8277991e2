"""Opening what the user named, and running the window on it."""

import re
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs

from rtgaze import files, plugins, windows
from rtgaze.dashboard.feed import Feed
from rtgaze.dashboard.streams import StreamFeed
from rtgaze.errors import Error, UsageError
from rtgaze.extras import require
from rtgaze.geometry import Screen
from rtgaze.live import launch
from rtgaze.live.session import connect

if TYPE_CHECKING:
    from PySide6.QtCore import QSettings

    from rtgaze.dashboard.state import Scenery

TALLEST = 1200  # pixels of a display beyond which, if the system does not scale it, text is made larger


def start(theme: str | None = None) -> None:
    """Raises an `Error` that says how to get a window, if there can be none."""
    app = windows.application()
    require("pyqtgraph", "gui")
    from rtgaze.dashboard.theme import THEMES

    if theme not in (None, *THEMES):
        raise UsageError(f"there is no theme {theme!r}; use {' or '.join(THEMES)}")
    if not app.property("dressed"):
        app.setProperty("dressed", True)
        app.setStyle("Fusion")
        font = app.font()
        font.setPointSizeF(font.pointSizeF() * max(app.primaryScreen().size().height() / TALLEST, 1))
        app.setFont(font)


def settings() -> "QSettings":
    """The layout and the theme. Nothing about what was watched is kept."""
    from PySide6.QtCore import QSettings

    return QSettings(str(platformdirs.user_config_path("rtgaze") / "dashboard.ini"), QSettings.Format.IniFormat)


def open_feed(name: str, screen: Screen | None, options: dict[str, Any]) -> Feed:
    """A source, a file or a server's address. `options` go to the reader, the source or the engine, by name."""
    kind, _, address = name.partition(":")
    if kind in plugins.installed("source"):
        title = {"sim": "simulated gaze", "replay": f"replay of {Path(address).name}"}.get(kind, name)
        return StreamFeed(launch.open(name, screen=screen, **options), title)
    if re.fullmatch(r"tcp://.*|([\w.-]+:)?\d+", name) and not Path(name).exists():
        if others := sorted(options.keys() - {"keys"}):
            raise UsageError(f"a running server has its own settings; give {others[0]} to 'rtgaze serve' instead")
        session = connect(name, keys=options.get("keys"))
        return StreamFeed(session, session.address, screen)
    if name.isalpha() and not Path(name).exists():
        raise UsageError(
            f"{name} is no file or source; the sources are {', '.join(sorted(plugins.installed('source')))}"
        )
    if "record" in options:
        raise UsageError(f"{name} is already a file; to record it anew, view the source replay:{name}")
    from rtgaze.dashboard.recordings import FileFeed

    reading, options = files.split_options(options)
    return FileFeed(files.read(name, screen=screen, **reading), options)


def choose(screen: Screen | None, options: dict[str, Any], theme: str | None) -> Feed | None:
    from rtgaze.dashboard.chooser import Chooser
    from rtgaze.dashboard.theme import DARK, THEMES, wear

    chooser = Chooser(lambda name: open_feed(name, screen, options))
    wear(THEMES.get(theme or str(settings().value("theme")), DARK), chooser)
    chooser.exec()
    return chooser.feed


def check_picture(path: Path | None) -> None:
    """Now, rather than after an hour's watching."""
    if path and path.exists():
        raise Error(f"{path} exists, and nothing is overwritten; move it, or name another --screenshot")
    if path and not (path.parent.is_dir() and path.suffix.lower() == ".png"):
        raise UsageError(f"cannot save a screenshot as {path}; name a .png file in a folder that exists")


def run(feed: Feed, scenery: "Scenery", theme: str | None, seconds: float | None, screenshot: Path | None) -> None:
    """Until the window is closed, `seconds` have passed, or a signal comes."""
    from PySide6.QtCore import Qt, QTimer
    from shiboken6 import delete

    from rtgaze.dashboard.pictures import save_picture
    from rtgaze.dashboard.window import Window

    window = Window(feed, scenery, settings(), theme)
    window.show()
    if seconds is not None:
        timer = QTimer(window, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(window.close)
        timer.start(round(1e3 * seconds))
    with ExitStack() as stack:
        stack.callback(delete, window)  # left to Python's exit, its parts would go in any order
        windows.run(window)
        if screenshot:
            save_picture(window.picture(), screenshot)
