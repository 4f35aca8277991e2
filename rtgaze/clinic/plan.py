"""What each exam shows, and when."""

import math
import secrets
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np

from rtgaze import plugins
from rtgaze.clinic.cues import FORMAT, Begin, Close, Figure, Open
from rtgaze.errors import UsageError
from rtgaze.measures.gaze import NOWHERE
from rtgaze.messages.exams import Kind
from rtgaze.messages.stream import Marker, Target

EXAMS: dict[str, tuple[Kind, ...]] = {
    "fixation": ("fixation",),
    "saccade": ("saccade",),
    "antisaccade": ("antisaccade",),
    "pursuit": ("step-ramp", "sinusoid", "lissajous"),
    "step-ramp": ("step-ramp",),
    "sinusoid": ("sinusoid",),
    "lissajous": ("lissajous",),
}
INSTRUCTIONS: dict[Kind, str] = {
    "accuracy": "Keep your head still.\nLook at the dot, wherever it goes.",
    "fixation": "Look at the dot, and hold your gaze as still as you can.",
    "saccade": "Look at the dot.\nWhen it jumps, look at it again as fast as you can.",
    "antisaccade": "Look at the dot. When it jumps to one side,\nlook at once to the same place on the OTHER side.",
    "step-ramp": "Look at the dot.\nWhen it moves, follow it as closely as you can.",
    "sinusoid": "Follow the dot from side to side, as closely as you can.",
    "lissajous": "Follow the dot as closely as you can.",
}
READING, RETURN, POINT, HOLD, BLANK, ENDING = 4.0, 1.2, 2.0, 1.3, 0.4, 1.0  # seconds
FOREPERIOD = 0.5, 1.5  # seconds, drawn anew for each trial so that the moment cannot be foreseen
CROSSING = 0.2  # seconds after its step back at which a ramp passes its start, so that no saccade is needed (Rashbass)

Degrees = Annotated[float, msgspec.Meta(ge=2, le=40)]
Hertz = Annotated[float, msgspec.Meta(ge=0.05, le=1)]


class Stimulus(plugins.Options, frozen=True):
    amplitude: Degrees = 10.0  # to either side of the centre
    height: Degrees = 7.0  # above and below it, in the check and the Lissajous figure
    trials: Annotated[int, msgspec.Meta(ge=1, le=1000)] | None = None  # of steps or ramps
    seconds: Annotated[float, msgspec.Meta(ge=5, le=600)] = 20.0  # of fixation, a sinusoid or a Lissajous figure
    velocity: Annotated[float, msgspec.Meta(ge=3, le=40)] = 10.0  # of a ramp
    frequency: Hertz = 0.4  # of the sinusoid
    frequency_x: Hertz = 0.15
    frequency_y: Hertz = 0.2
    phase: Annotated[float, msgspec.Meta(ge=-180, le=180)] = 0.0  # of y
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] | None = None  # of the order and the waits

    @property
    def figure(self) -> Figure:
        sizes, frequencies = (self.amplitude, self.height), (self.frequency_x, self.frequency_y)
        return Figure(sizes, frequencies, (0.0, self.phase), (0.0, 0.0), self.seconds)


class Scene(NamedTuple):
    """A stretch of the exam. `marks` go into the log with its first frame."""

    seconds: float
    path: Callable[[float], complex]  # from the time since that frame to the target; NaN for none
    text: str = ""
    marks: tuple[Begin | Open | Close, ...] = ()


class Frame(NamedTuple):
    target: complex
    text: str
    marks: tuple[Begin | Open | Close, ...]

    def entries(self, t: float) -> list[Marker | Target]:
        """What the engine is told once this frame was drawn at `t`."""
        return [*(Marker(t, cue.text) for cue in self.marks), Target(t, self.target.real, self.target.imag)]


class Plan:
    """An exam's scenes. `options` are those of `Stimulus`, and `simulated` the traits of an observer who is."""

    def __init__(self, name: str, options: Mapping[str, Any] | None = None, simulated: Any = None) -> None:
        self.kinds = kinds_of(name)
        stimulus = plugins.configure(Stimulus, options or {}, "the stimulus")
        if stimulus.seed is None:
            stimulus = msgspec.structs.replace(stimulus, seed=secrets.randbits(32))
        self.name, self.stimulus = name, stimulus
        swings = {"sinusoid": stimulus.frequency, "lissajous": min(stimulus.figure.frequency)}
        if any(swings.get(kind, 1) * stimulus.seconds < 1 for kind in self.kinds):
            raise UsageError(f"{stimulus.seconds:g} s is less than one swing of the target; raise seconds or frequency")
        self._random, self.trials = np.random.default_rng(stimulus.seed), 0
        scenes = [scene for kind in ("accuracy", *self.kinds) for scene in self._part(kind)]
        given = {name: value for name, value in plugins.plain(stimulus).items() if value is not None}
        scenes[0] = scenes[0]._replace(marks=(Begin(FORMAT, name, self.trials, given, simulated),))
        self.scenes = [*scenes, _still(ENDING, NOWHERE, text="Thank you.")]
        self._shown, self._began = -1, -math.inf

    @property
    def seconds(self) -> float:
        return sum(scene.seconds for scene in self.scenes)

    @property
    def begun(self) -> bool:
        return self._shown >= 0

    def frame(self, t: float) -> Frame | None:
        """What to draw at `t`, or None at the end. A scene is timed from its first frame, so none is ever skipped."""
        fresh = not self.begun or t - self._began >= self.scenes[self._shown].seconds - 1e-9
        if fresh and self._shown == len(self.scenes) - 1:
            return None
        if fresh:
            self._shown, self._began = self._shown + 1, t
        scene = self.scenes[self._shown]
        return Frame(complex(scene.path(t - self._began)), scene.text, scene.marks if fresh else ())

    def _part(self, kind: Kind) -> Iterator[Scene]:
        yield _still(READING, NOWHERE, text=INSTRUCTIONS[kind])
        for first, *others in self._trials(kind):
            self.trials += kind != "accuracy"
            cue = Open(self.trials, kind, self.stimulus.figure if kind == "lissajous" else None)
            yield _still(RETURN, first.path(0))
            yield from (first._replace(marks=(cue,)), *others)
            yield _still(BLANK, NOWHERE)._replace(marks=(Close(),))

    def _trials(self, kind: Kind) -> Iterator[list[Scene]]:
        s = self.stimulus
        if kind == "accuracy":
            corners = [complex(x * s.amplitude, y * s.height) for x, y in ((-1, 1), (1, 1), (1, -1), (-1, -1))]
            yield [_still(POINT, point) for point in (0j, *corners)]
        elif kind == "fixation":
            yield [_still(s.seconds, 0j)]
        elif kind == "sinusoid":
            yield [Scene(s.seconds, lambda t: s.amplitude * math.sin(math.tau * s.frequency * t))]
        elif kind == "lissajous":
            yield [Scene(s.seconds, s.figure.at)]
        else:
            shares = (1, -1, 0.7, -0.7, 0.4, -0.4) if kind == "saccade" else (1, -1)
            for share in self._random.permutation(np.resize(shares, s.trials or (8 if kind == "step-ramp" else 24))):
                move = self._ramp(share) if kind == "step-ramp" else _still(HOLD, share * s.amplitude)
                yield [_still(self._random.uniform(*FOREPERIOD), 0j), move]

    def _ramp(self, side: float) -> Scene:
        velocity = self.stimulus.velocity
        return Scene(CROSSING + self.stimulus.amplitude / velocity, lambda t: side * velocity * (t - CROSSING))


def kinds_of(name: str) -> tuple[Kind, ...]:
    if name not in EXAMS:
        raise UsageError(f"no exam is called {name!r}; use one of {', '.join(EXAMS)}")
    return EXAMS[name]


def _still(seconds: float, place: complex, text: str = "") -> Scene:
    return Scene(seconds, lambda t: place, text)
