import subprocess
import sys

import pytest

import rtgaze
from rtgaze_drivers.mouse import Mouse
from tests.drivers.rig import SCREEN

SCRIPT = """
import math, rtgaze
from PySide6.QtGui import QCursor
from rtgaze_drivers.mouse import Mouse
screen = rtgaze.Screen((1920, 1080), (531, 299), 600)
mouse = Mouse("", screen, Mouse.Options())
width, height = mouse.status()["monitor_px"]

def look(x, y):
    QCursor.setPos(x, y)
    return next(entries for _ in range(100) if (entries := mouse.read(1)))[0][0]

seen = look(width // 4, height // 2)
assert math.dist((seen["x"], seen["y"]), screen.to_degrees(480, 540)) < 0.1, seen
assert math.isnan(look(-5, 0)["x"])
"""


def test_the_pointer_is_gaze_and_off_the_monitor_it_is_lost(monkeypatch):
    pytest.importorskip("PySide6.QtGui")
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    run = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere there is always a display")
def test_no_display_is_an_error_not_a_crash(monkeypatch):
    for name in ("DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(rtgaze.Error, match="no X display"):
        Mouse("", SCREEN, Mouse.Options())
