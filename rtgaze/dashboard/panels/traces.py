"""Position, speed and pupil against time, shaded by event, over a lane for each labelling."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QMouseEvent, QWheelEvent

from rtgaze import labels, log
from rtgaze.dashboard.drawing import CENTRE, DENSE, RIGHT, Canvas, Sheet, add_plot, round_up, set_ticks, steady_range
from rtgaze.dashboard.history import SIDES, SIGNALS
from rtgaze.dashboard.panels.base import AXIS_WIDTH, PlotPanel
from rtgaze.dashboard.recordings import runs_of
from rtgaze.dashboard.state import State
from rtgaze.dashboard.table import Array, Table, envelope
from rtgaze.dashboard.theme import blend, colour
from rtgaze.dashboard.words import clock, marker_text
from rtgaze.messages.stream import Marker


class Row(NamedTuple):
    label: str
    least: float  # range of its axis
    weight: int


ROWS = {
    "x": Row("x<br>(°)", 2, 10),
    "y": Row("y<br>(°)", 2, 10),
    "speed": Row("speed<br>(°/s)", 50, 9),
    "pupil": Row("pupil<br>(a.u.)", 0.2, 8),
}
EVENT_NAMES = {1: "fixation", 2: "saccade", 4: "oscillation", 3: "pursuit", 5: "blink or loss"}
TINTS = (0.0, 0.07, 0.36, 0.22, 0.36, 0.3)  # of the shading, by label
LIMITS = {"x": 90.0, "y": 90.0, "speed": 1200.0, "pupil": math.inf}  # beyond them is no eye, and no axis follows
SPACING = 5  # pixels between rows
MOST_MARKERS, MOST_LINES = 200, 20


class Traces(PlotPanel):
    title = "Traces"
    period = 0

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.t: Array = np.empty(0)
        self.signals: dict[str, Array] = {}  # as drawn
        self.lanes: dict[str, Array] = {}  # each event's onset, offset and label
        self._ranges: dict[str, Any] = {}
        self._ticked: dict[str, object] = {}
        self._pressed = self._dragged = math.nan
        self.plots.ci.setSpacing(SPACING)
        self._canvases, self._rows = [], {}
        for index, name in enumerate(("key", "markers", *ROWS, "lanes")):
            label = f"<center>{ROWS[name].label}</center>" if name in ROWS else ""
            plot = self._rows[name] = add_plot(self.plots, label, row=index, col=0)
            plot.hideAxis("bottom")
            plot.getAxis("left").setWidth(AXIS_WIDTH * self.fontMetrics().height())
            plot.getAxis("left").setTicks([[]])
            plot.setRange(xRange=(0, 1), yRange=(0, 1), padding=0)
            draw = partial(self._draw_row, name) if name in ROWS else getattr(self, f"_draw_{name}")
            self._canvases.append(Canvas(plot, draw))
        self._has_pupil = False
        self._markers: list[Marker] = []
        self._laid_out: object = None
        self._keyed: object = None

    def dress(self) -> None:
        super().dress()
        theme = self.state.theme
        self._tints = [blend(name, theme.panel, tint) for name, tint in zip(theme.labels, TINTS, strict=True)]
        self._inks = [QColor(name) for name in theme.labels]
        for name in ("key", "markers", "lanes"):
            self._rows[name].getAxis("left").setPen(theme.panel)
        self._canvases[0].update()

    def refresh(self) -> None:
        state, history, head = self.state, self.state.history, self.state.playhead
        if not len(history.samples):
            return
        rows = history.samples.between(head.start, head.stop + history.gap)
        stroke = 2 if self.fontMetrics().height() >= DENSE else 1  # pixels; no finer detail would show
        self._step = stroke * head.span / max(self._rows["x"].vb.width(), 1)
        names = [name for row in ROWS for name in self._curves(row)]
        values = history.samples.values[[SIGNALS.index(name) for name in names], rows]
        self.t, values = envelope(history.samples.t[rows], values, self._step)
        self.signals = dict(zip(names, values, strict=True))
        self._has_pupil = self._has_pupil or any(np.isfinite(self.signals[n]).any() for n in self._curves("pupil"))
        targets = history.targets.between(head.start, head.stop)
        self._targets = envelope(history.targets.t[targets], history.targets.values[:, targets], self._step)
        self._markers = history.notes(Marker, head.start, head.stop)[-MOST_MARKERS:]
        own = {eye: self._events(events, eye == history.eye) for eye, events in sorted(history.events_of.items())}
        self._shading = own.get(history.eye, self._events(history.events, True))
        own = (
            {f"{eye} eye": lane for eye, lane in own.items()} if len(own) > 1 else {state.feed.detector: self._shading}
        )
        lanes = own | {" " * (name in own) + name: self._events(other) for name, other in state.feed.others.items()}
        self.lanes = lanes
        self._lay_out()
        for index, name in enumerate(ROWS):
            shown = [self.signals[each] for each in self._curves(name)] + list(self._targets[1][index : index + 1])
            self._fit(name, np.concatenate(shown))
        if self._keyed != (key := (history.eyes, bool(history.targets))):
            self._keyed = key
            self._canvases[0].update()
        for canvas in self._canvases[1:]:
            canvas.update()

    def _curves(self, row: str) -> list[str]:
        sides = [side for side, bit in SIDES.items() if self.state.history.eyes & bit]
        return [side + row for side in reversed(sides)] if sides and row != "speed" else [row]

    def _events(self, events: Table, with_open: bool = False) -> Array:
        """Those in view. What has not settled yet goes by its live labels."""
        head, history = self.state.playhead, self.state.history
        rows = events.between(head.start, head.stop)
        found = np.array([events.t[rows], events["offset"][rows], events["label"][rows]])
        settled = max(events["offset"][-1] if events else -math.inf, head.start)
        tail = history.samples.between(settled + history.interval, head.stop)
        if with_open and head.live and settled < head.stop and tail.start < tail.stop:
            runs = runs_of(history.samples.t[tail], history.own("label")[tail], history.gap)
            found = np.hstack([found, [runs.t, runs["offset"], runs["label"]]])
        return found[:, found[1] > head.start]

    def _fit(self, name: str, values: Array) -> None:
        plot, least = self._rows[name], ROWS[name].least
        values = values.clip(-LIMITS[name], LIMITS[name])
        low, high = self._ranges[name] = steady_range(
            self._ranges.get(name), np.append(values, [0] * (name == "speed")), least
        )
        if name == "speed":
            low = -0.02 * high
        if self._ticked.get(name) != (key := (low, high, plot.vb.height())):
            self._ticked[name] = key
            plot.setYRange(low, high, padding=0)
            lines = max(plot.vb.height() / self.fontMetrics().height(), 2)
            margin = 0.35 * (high - low) / lines  # or a number would touch one of the next row's
            set_ticks(plot.getAxis("left"), low + margin * (name != "speed"), high - margin, lines / 1.15 - 0.6)

    def _lay_out(self) -> None:
        """Many trackers give no pupil, and then the other rows have its room."""
        has_markers = self.state.history.latest(Marker, math.inf) is not None
        if self._laid_out == (key := (self.height(), self._has_pupil, has_markers, list(self.lanes))):
            return
        self._laid_out, em = key, self.fontMetrics().height()
        heights: dict[str, float] = {
            "key": em + 4,
            "markers": em * has_markers,
            "lanes": len(self.lanes) * (em + 2) + em + 8,
        }
        weights = {name: row.weight * (name != "pupil" or self._has_pupil) for name, row in ROWS.items()}
        room = max(self.height() - sum(heights.values()) - len(self._rows) * SPACING - 4, 0)
        heights |= {name: room * weight // sum(weights.values()) for name, weight in weights.items()}
        for index, (name, plot) in enumerate(self._rows.items()):
            plot.setVisible(heights[name] > 0)
            self.plots.ci.layout.setRowFixedHeight(index, heights[name])
        self.plots.ci.layout.activate()
        names = (self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, int(4.4 * em)) for name in self.lanes)
        ticks = [(1 - (index * (em + 2) + em / 2) / heights["lanes"], name) for index, name in enumerate(names)]
        self._rows["lanes"].getAxis("left").setTicks([ticks])
        self._rows["markers"].getAxis("left").setTicks([[(0.5, "markers")]])

    def _across(self, sheet: Sheet, t: Any) -> Any:
        head = self.state.playhead
        return sheet.x((t - head.start) / head.span)

    def _draw_key(self, sheet: Sheet) -> None:
        theme, history, middle = self.state.theme, self.state.history, sheet.area.center().y()
        eyes = [("left eye", theme.ink)] * bool(history.eyes & log.LEFT)
        eyes += [("right eye", theme.right)] * bool(history.eyes & log.RIGHT)
        lines = (eyes or [("gaze", theme.ink)]) + [("target", theme.target)] * bool(history.targets)
        sheet.key(0, middle, lines, theme.quiet, 0)
        events = [(name, theme.labels[label]) for label, name in EVENT_NAMES.items()]
        sheet.key(sheet.area.right() + sheet.em / 2, middle, events, theme.quiet)

    def _draw_row(self, name: str, sheet: Sheet) -> None:
        if not self.lanes:
            return
        theme, area = self.state.theme, sheet.area
        self._draw_events(sheet, self._shading, self._tints, 0, area.height())
        if name in "xy" and len(self._targets[0]):
            t, places = (
                np.append(self._targets[0], min(self.state.playhead.stop, self.state.history.last)),
                self._targets[1],
            )
            x = self._across(sheet, np.repeat(t, 2)[1:-1]).clip(-1, area.right() + 1)
            for shift in (-0.5, 0.5):
                sheet.curve(x, sheet.y(np.repeat(places["xy".index(name)], 2)) + shift, QColor(theme.target))
        x, joined = self._across(sheet, self.t), np.diff(self.t, append=0) < self.state.history.gap + 2 * self._step
        curves = {each: self.signals[each] for each in self._curves(name) if each in self.signals}
        for each, values in curves.items():
            y = sheet.y(values.astype(float)).clip(-area.height(), 2 * area.height())
            sheet.curve(x, y, QColor(theme.right if each.startswith("right") else theme.ink), joined)
        for marker in self._markers if len(self._markers) <= MOST_LINES else ():
            x = round(self._across(sheet, marker.t))
            sheet.line(x, 0, x, area.bottom(), QColor(theme.quiet), dashed=True)
        if name == "y" and len(self.t) < 2:
            sheet.notice("Nothing was recorded here", theme)
        self._draw_cursor(sheet, area.bottom())
        if self.state.is_stale:
            sheet.veil(theme)

    def _draw_events(self, sheet: Sheet, events: Array, inks: list[QColor], top: float, height: float) -> None:
        # The brief ones go last, so that none is hidden.
        onset, offset, label = events[:, np.argsort(events[2] == labels.SACCADE, kind="stable")]
        fills = [inks[min(each, labels.LOST)] for each in label.astype(int).tolist()]
        sheet.bands(self._across(sheet, onset), self._across(sheet, offset), fills, top, height)

    def _draw_markers(self, sheet: Sheet) -> None:
        """Each is named as far as the next one leaves room."""
        theme, places = self.state.theme, [round(self._across(sheet, marker.t)) for marker in self._markers]
        for marker, x, end in zip(self._markers, places, [*places[1:], sheet.area.right()], strict=False):
            sheet.line(x, 0, x, sheet.em, QColor(theme.quiet))
            if (room := min(end - x - 8, 20 * sheet.em)) > 2 * sheet.em:
                sheet.text(x + 4, sheet.em / 2, marker_text(marker.text), theme.ink, room=room)

    def _draw_cursor(self, sheet: Sheet, bottom: float) -> None:
        if not self.state.playhead.is_following:
            x = min(round(self._across(sheet, self.state.playhead.cursor)), int(sheet.area.right()) - 2)
            sheet.painter.fillRect(x, 0, 2, round(bottom), QColor(self.state.theme.accent))

    def _draw_lanes(self, sheet: Sheet) -> None:
        if not self.lanes:
            return
        theme, head, origin, pitch = self.state.theme, self.state.playhead, self.state.history.origin, sheet.em + 2
        for index, (name, events) in enumerate(self.lanes.items()):
            self._draw_events(sheet, events, self._inks, index * pitch, sheet.em)
            if index and name.strip() in self.state.feed.others:
                text, middle = _agreement(self._shading, events, head.start, head.stop), index * pitch + sheet.em / 2
                sheet.text(sheet.area.right() - 8, middle, text, theme.ink, RIGHT, behind=colour(theme.panel, 0.85))
        bottom = len(self.lanes) * pitch
        self._draw_cursor(sheet, bottom)
        step = round_up(head.span * 6 * sheet.em / sheet.area.width())
        digits, middle = max(0, -math.floor(math.log10(step))), bottom + 5 + sheet.em / 2
        end = sheet.area.right() - sheet.text(sheet.area.right(), middle, "time (min:s)", theme.quiet, RIGHT)
        for tick in range(math.ceil((head.start - origin) / step), math.floor((head.stop - origin) / step) + 1):
            x, text = round(self._across(sheet, origin + tick * step)), clock(tick * step, digits)
            sheet.line(x, bottom, x, bottom + 4, QColor(theme.quiet))
            if (half := sheet.width(text) / 2) + x + 8 < end:
                sheet.text(max(x, half), middle, text, theme.quiet, CENTRE)
        if self.state.is_stale:
            sheet.veil(theme)

    def _time_at(self, event: QMouseEvent) -> float:
        box, head = self._rows["x"].vb.sceneBoundingRect(), self.state.playhead
        return float((event.position().x() - box.left()) / box.width() * head.span)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._dragged = self._time_at(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.state.playhead.pan(self._dragged - (here := self._time_at(event)))
        self._dragged = here

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        head = self.state.playhead
        if abs(self._time_at(event) - self._pressed) < head.span / 300:
            head.seek(head.start + min(max(self._pressed, 0), head.span))

    def wheelEvent(self, event: QWheelEvent) -> None:
        head, turn = self.state.playhead, event.angleDelta()
        if abs(turn.x()) > abs(turn.y()):
            head.pan(-turn.x() / 1200 * head.span)
        else:
            head.zoom(0.8 ** (turn.y() / 120))


def _agreement(first: Array, second: Array, start: float, stop: float) -> str:
    """The share of the time in view that both label, and label alike."""
    moments, found = np.linspace(start, stop, 2000), []
    for onset, offset, label in (first, second):
        if not len(onset):
            return ""
        index = onset.searchsorted(moments, "right") - 1
        found.append(np.where((index >= 0) & (moments < offset[index]), label[index], labels.UNCLASSIFIED))
    both = (found[0] != labels.UNCLASSIFIED) & (found[1] != labels.UNCLASSIFIED)
    return f"{np.mean(found[0][both] == found[1][both]):.0%} alike" if both.any() else ""
