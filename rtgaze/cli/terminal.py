"""A live view for a terminal."""

import math
import time
from collections import deque

from rich import box
from rich.console import Console, Group
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from rtgaze.labels import NAMES
from rtgaze.live.session import Session
from rtgaze.messages import Message
from rtgaze.messages.events import Event, Fixation, Movement
from rtgaze.messages.metrics import Metrics

COLUMNS, ROWS = 44, 13
HALF_WIDTH, HALF_HEIGHT = 18.0, 11.0  # degrees shown
FRAME = 0.05  # seconds
COLOURS = {"fixation": "blue", "saccade": "dark_orange", "pso": "yellow", "pursuit": "green", "blink": "magenta"}


def watch(session: Session, title: str) -> None:
    """Show a session until its source is over. Where the output is no terminal, only the last frame is printed."""
    events: deque[Event] = deque(maxlen=ROWS + 1)
    metrics: Metrics | None = None
    with Live(console=Console(), auto_refresh=False) as live:
        while True:
            over = session.status.state == "ended"
            messages: list[Message] = session.poll()
            events.extend(message for message in messages if isinstance(message, Event))
            metrics = next((message for message in reversed(messages) if isinstance(message, Metrics)), metrics)
            body = Table.grid(padding=(0, 2))
            body.add_row(_screen(session, events, title), _table(events))
            live.update(Group(body, _summary(metrics)), refresh=True)
            if over:
                break
            time.sleep(FRAME)
    if not live.console.is_terminal:  # rich then leaves the last line open
        print()


def _screen(session: Session, events: deque[Event], title: str) -> Panel:
    cells = [[Text(" ")] * COLUMNS for _ in range(ROWS)]
    marks = [(event.x, event.y, Text("o", "blue")) for event in events if isinstance(event, Fixation)]
    state = "waiting"
    if sample := session.latest():
        state = NAMES[sample.label]
        marks.append((sample.x, sample.y, Text("@", f"bold {COLOURS.get(state, 'red')}")))
    for x, y, mark in marks:
        if abs(x) < HALF_WIDTH and abs(y) < HALF_HEIGHT:
            cells[int((1 - y / HALF_HEIGHT) * ROWS / 2)][int((1 + x / HALF_WIDTH) * COLUMNS / 2)] = mark
    return Panel(Text("\n").join(Text().join(row) for row in cells), title=title, subtitle=state, padding=0)


def _table(events: deque[Event]) -> Table:
    table = Table("event", box=box.SIMPLE_HEAD, show_edge=False, padding=0)
    for heading in ("ms", "deg", "deg/s"):
        table.add_column(heading, justify="right", width=6)
    for event in list(events)[-ROWS:]:
        name = event.topic.removeprefix("event.")
        size, peak = (event.amplitude, event.peak_velocity) if isinstance(event, Movement) else (math.nan, math.nan)
        table.add_row(Text(name, COLOURS.get(name, "")), _number(1e3 * event.duration), _number(size, 1), _number(peak))
    return table


def _summary(m: Metrics | None) -> str:
    if m is None:
        return ""
    return (
        f"{_number(m.rate_hz)} Hz, loss {m.loss:.0%}, precision {_number(m.precision, 3)} deg, "
        f"{m.saccade_rate:.1f} saccades/s, mean fixation {_number(1e3 * m.fixation_duration)} ms"
    )


def _number(value: float, digits: int = 0) -> str:
    return "-" if math.isnan(value) else f"{value:.{digits}f}"
