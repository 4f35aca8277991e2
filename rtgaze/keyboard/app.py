"""Putting the keyboard together, and running it."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rtgaze.errors import Error, UsageError
from rtgaze.geometry import Screen
from rtgaze.keyboard.board import Board
from rtgaze.keyboard.feed import Feed
from rtgaze.live.source import open_source
from rtgaze.regions import Rectangle
from rtgaze.windows import application

if TYPE_CHECKING:
    from PySide6.QtGui import QScreen

    from rtgaze.keyboard.window import Window

USUAL_DISTANCE_MM = 600


@contextmanager
def keyboard(
    source: str,
    keys: Mapping[str, Rectangle],
    lexicon: Mapping[str, float],
    screen: Screen | None = None,
    dwell: float = 0.8,
    save: Path | None = None,
    monitor: int = 1,
    **options: Any,
) -> Iterator["Window"]:
    """The window, filling the screen and taking gaze. `options` go to the source or the engine, by name."""
    app = application()
    from rtgaze.keyboard.window import Window

    if options.get("eyes") == "separate":
        raise UsageError("typing follows one gaze point; set eyes to combined, left or right")
    displays = app.screens()
    if not 1 <= monitor <= len(displays):
        raise UsageError(f"there is no monitor {monitor}; give a number from 1 to {len(displays)}")
    display = displays[monitor - 1]
    if source == "mouse":
        source = f"mouse:{monitor}"
    with ExitStack() as stack:
        # The tracker and the keys share one geometry, so an error in it cancels. A file brings its own.
        live = not source.startswith("replay:")
        kind, opened, settings = open_source(source, screen or (_geometry(display) if live else None), options)
        stack.callback(opened.close)
        if live and opened.screen is None:
            raise UsageError(
                f"gaze from {kind} moves with the head; use a tracker, or a surface, that maps it to the screen"
            )
        screen = opened.screen or _geometry(display)
        board = Board(keys, lexicon, screen, app.clipboard().setText, dwell, **settings)
        if save:
            _create(save)
        window = stack.enter_context(closing(Window(board, stack.enter_context(closing(Feed(opened))))))
        if save:
            window.typed.connect(lambda text: _store(save, text, window))
        window.setScreen(display)
        window.setGeometry(display.geometry())
        window.showFullScreen()
        yield window


def _geometry(display: "QScreen") -> Screen:
    px, mm = display.size() * display.devicePixelRatio(), display.physicalSize()
    flags = "--screen, --size-mm and --distance-mm"
    if mm.isEmpty():
        raise UsageError(f"the display does not give its size; add {flags}")
    size = f"{mm.width():.0f}x{mm.height():.0f} mm, seen from {USUAL_DISTANCE_MM} mm"
    print(f"rtgaze: taking the screen to be {size}; if it is not, add {flags}", file=sys.stderr)
    return Screen((px.width(), px.height()), (mm.width(), mm.height()), USUAL_DISTANCE_MM)


def _create(path: Path) -> None:
    try:
        path.touch(0o600, exist_ok=False)
    except OSError as error:
        raise Error(f"cannot make {path} ({error.strerror}); choose a new file for --save") from None


def _store(path: Path, text: str, window: "Window") -> None:
    """Written over what is there and then cut to length, so that a full disk loses only the newest words."""
    try:
        with path.open("r+", encoding="utf-8") as file:
            file.write(text)
            file.truncate()
        window.unsaved = ""
    except OSError as error:
        window.unsaved = f"The text is not being saved: {error.strerror}. Check {path.name} and its disk."
