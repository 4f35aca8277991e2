import sys

from rtgaze.windows import paint_guard


def broken_window(*failed):
    from PySide6.QtGui import QPainter
    from PySide6.QtWidgets import QWidget

    class Broken(QWidget):
        def paintEvent(self, event):
            with paint_guard(*failed), QPainter(self) as painter:
                painter.fillRect(self.rect(), "#ff0000")
                raise ValueError("in mid-paint")

    return Broken()


def test_a_fault_in_painting_is_reported_once_and_the_window_carries_on(dashboard, monkeypatch):
    reported = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: reported.append(str(error)))
    window = broken_window()
    assert [window.grab().toImage().pixelColor(0, 0).name() for _ in range(3)] == ["#ff0000"] * 3
    assert reported == ["in mid-paint"]


def test_a_window_can_take_a_fault_in_painting_itself(dashboard):
    errors = []
    window = broken_window(errors.append)
    window.grab()
    assert [str(error) for error in errors] == ["in mid-paint"]
    assert not window.paintingActive()
