"""Putting an exam together, and running it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import rtgaze
from rtgaze import plugins, windows
from rtgaze.clinic.plan import Plan
from rtgaze.clinic.stored import check_new
from rtgaze.errors import Error, UsageError
from rtgaze.examining import NormsSource, Sitting, check_norms, pursuit_norms
from rtgaze.geometry import Screen
from rtgaze.messages import Message
from rtgaze.simulate.observer import Observer, Traits
from rtgaze.stimulus.conductor import Conductor
from rtgaze.stimulus.simulated import simulated_session

if TYPE_CHECKING:
    from PySide6.QtGui import QScreen

SIMULATED_SCREEN = Screen((1920, 1080), (531, 299), 600)
GEOMETRY = "--screen, --size-mm and --distance-mm"


class Showing(NamedTuple):
    monitor: int = 1
    delay: float = 0.0  # seconds from a frame's swap to its light


def run_exam(
    name: str,
    source: str,
    *,
    screen: Screen | None = None,
    stimulus: Mapping[str, Any] | None = None,
    norms: NormsSource = None,
    record: str | Path | None = None,
    publish: str | None = None,
    showing: Showing | None = Showing(),  # noqa: B008
    hear: Callable[[Message], None] = lambda message: None,
    **options: Any,
) -> tuple[Sitting, bool]:
    """The scores, and whether the exam ran to its end. `options` go to the source or the engine, by name.

    The source `sim` is an observer with these `Traits`, who needs no `showing`.
    """
    observer = _observer(options) if source == "sim" else None
    plan = Plan(name, stimulus, plugins.plain(observer.traits) if observer else None)
    norms = pursuit_norms(norms)
    if norms and "lissajous" not in plan.kinds:
        raise UsageError(f"norms are for the Lissajous figure, which the exam {name} lacks; leave them out")
    check_norms(norms, [plan.stimulus.figure], simulated=bool(observer))
    if not observer and not showing:
        raise UsageError("only the source sim can do without the window; leave out --no-window")
    if not observer and not screen:
        raise UsageError(f"an exam needs the screen's true geometry; add {GEOMETRY}")
    screen = screen or SIMULATED_SCREEN
    _check_fit(plan, screen)
    record = Path(record) if record else None
    if record:
        check_new(record)
    display = _display(showing.monitor, None if observer else screen) if showing else None
    options = {"eyes": "separate", **options, "followers": {**options.get("followers", {}), "exam": {"norms": norms}}}
    with ExitStack() as afterwards, ExitStack() as stack:
        if observer:
            options = plugins.plain(options)
            with _naming_traits():
                session = stack.enter_context(simulated_session(observer, screen, record, publish, **options))
        else:
            session = stack.enter_context(rtgaze.open(source, screen=screen, publish=publish, **options))
            if session.screen is None:
                raise UsageError(f"gaze from {source} moves with the head; use a surface that maps it to the screen")
            if record:
                session.start_recording(record)
        if record:  # one that holds no exam would only keep its name from the next try
            afterwards.callback(lambda: None if plan.begun else record.unlink())
        conductor = Conductor(plan, session, hear, showing.delay if showing else 0.0)
        if display:
            _show(conductor, screen, display, simulated=bool(observer))
        else:
            conductor.run_unseen()
    conductor.listen()
    if session.status.error:
        raise Error(session.status.error)
    if not plan.begun:
        raise Error("the exam was stopped before it began, and nothing was stored; press Space to begin it")
    return Sitting.of(conductor.messages, norms), conductor.finished


def _observer(options: dict[str, Any]) -> Observer:
    """Takes its traits out of the options."""
    own = {name: options.pop(name) for name in Traits.__struct_fields__ if name in options}
    return Observer(plugins.configure(Traits, own, "the simulated observer"))


@contextmanager
def _naming_traits() -> Iterator[None]:
    """A misspelt trait goes on to the detector, which knows only its own options."""
    try:
        yield
    except UsageError as error:
        if "has no option" not in str(error):
            raise
        raise UsageError(f"{error}; and the observer's are {', '.join(Traits.__struct_fields__)}") from None


def _check_fit(plan: Plan, screen: Screen) -> None:
    x, y = np.array([[-1, 1, 1, -1], [1, 1, -1, -1]]) * [[plan.stimulus.amplitude], [plan.stimulus.height]]
    if not (np.abs(np.subtract(screen.from_degrees(x, y, "norm"), 0.5)) < 0.49).all():
        reach = f"±{plan.stimulus.amplitude:g}° by ±{plan.stimulus.height:g}°"
        raise UsageError(f"a target at {reach} is off this screen; lower --stimulus amplitude=N or height=N")


def _display(monitor: int, screen: Screen | None) -> "QScreen":
    """`screen` is None for a simulated observer, whom any display will do."""
    try:
        displays = windows.application().screens()
    except Error as error:
        raise Error(f"{error}{'' if screen else ', or add --no-window'}") from None
    if not 1 <= monitor <= len(displays):
        raise UsageError(f"there is no monitor {monitor}; give a number from 1 to {len(displays)}")
    display = displays[monitor - 1]
    size = np.array([display.size().width(), display.size().height()])
    if screen and not any(np.allclose(size * scale, screen.px, atol=2) for scale in (display.devicePixelRatio(), 1)):
        own = "{:.0f}x{:.0f}".format(*size * display.devicePixelRatio())
        raise UsageError(f"monitor {monitor} has {own} pixels, unlike the screen given; mend --screen or --monitor")
    return display


def _show(conductor: Conductor, screen: Screen, display: "QScreen", simulated: bool) -> None:
    from rtgaze.stimulus.window import Stage

    stage = Stage(conductor, screen, display, simulated)
    windows.run(stage.window)
    if stage.error:
        raise stage.error
