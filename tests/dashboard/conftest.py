import os
from contextlib import ExitStack, closing
from importlib import import_module

import pytest

os.environ["QT_QPA_PLATFORM"] = "offscreen"


@pytest.fixture
def dashboard(request, monkeypatch, tmp_path):
    """The module that opens windows, with settings of the test's own. CI must have Qt; elsewhere it may be missing."""
    for module in ("PySide6.QtWidgets", "pyqtgraph", "pytestqt"):
        import_module(module) if os.environ.get("CI") == "true" else pytest.importorskip(module, exc_type=ImportError)
    request.getfixturevalue("qtbot")
    from rtgaze.dashboard import app

    monkeypatch.setattr(app.platformdirs, "user_config_path", lambda name: tmp_path / "settings")
    app.start()
    return app


@pytest.fixture
def view(dashboard, qtbot):
    """Opens the real window on a source, a file or an address."""
    from shiboken6 import delete

    from rtgaze.dashboard.state import Scenery
    from rtgaze.dashboard.window import Window

    def view(name, scenery=None, screen=None, **options):
        feed = stack.enter_context(closing(dashboard.open_feed(str(name), screen, options)))
        window = Window(feed, scenery or Scenery(), dashboard.settings())
        stack.callback(delete, window)
        window.resize(1366, 768)
        window.show()
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        qtbot.waitUntil(lambda: window.state.condition.word in ("Live", "File", "Ended"), timeout=60_000)
        window.picture()
        return window

    with ExitStack() as stack:
        yield view


@pytest.fixture
def wait(dashboard, qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)


@pytest.fixture
def press(dashboard, qtbot):
    from PySide6.QtGui import QKeySequence
    from PySide6.QtTest import QTest

    def press(window, *keys):
        for key in keys:
            QTest.keySequence(window, QKeySequence(key))
            window.picture()

    return press


@pytest.fixture
def answer(dashboard, monkeypatch):
    """Names the file that the next dialog gives."""
    from PySide6.QtWidgets import QFileDialog

    def answer(path):
        for dialog in ("getSaveFileName", "getOpenFileName"):
            monkeypatch.setattr(QFileDialog, dialog, lambda *_, **__: (str(path), ""))

    return answer
