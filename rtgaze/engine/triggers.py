"""What an experiment has set up in an engine. All of it outlives a block."""

import math
from collections import deque
from collections.abc import Callable, Sequence, Sized
from functools import cached_property, partial
from typing import Any, get_args

import numpy as np
from msgspec.structs import force_setattr, replace
from numpy.typing import NDArray

from rtgaze import log
from rtgaze.compiled.outbox import Packed, unpack
from rtgaze.compiled.track import Track
from rtgaze.engine.machine import Machine, compile_stage
from rtgaze.engine.stages import MOST_ARMED, Watch, land, smooth, watch
from rtgaze.errors import Error, UsageError
from rtgaze.messages import Eye, Message
from rtgaze.messages.stream import Marker, Target
from rtgaze.messages.triggers import Drift, Named, Regions
from rtgaze.triggers import landing
from rtgaze.triggers.cursor import Cursor
from rtgaze.triggers.gate import Check
from rtgaze.triggers.layout import Layout
from rtgaze.triggers.trial import Case

Unpack = Callable[[list[Any]], list[Message]]

_NAMED = frozenset(Named.__subclasses__())  # quicker to ask than isinstance


class WithNames(Packed):
    """Messages that give regions and boundaries by number, with the way to name them as they were then."""

    unpack: Unpack


def _unpack_named(names: dict[str, str], words: list[Any]) -> list[Message]:
    messages: list[Any] = unpack(words)
    for message in messages:
        if type(message) in _NAMED:
            force_setattr(message, "name", names[message.name])
    return messages


class Triggers:
    def __init__(self, machine: Machine, predicts: bool) -> None:
        self.unpack: Unpack = unpack
        self.cursor: NDArray[np.void] | None = None
        self._machine = machine
        self._eye: Eye = get_args(Eye)[machine.pipeline.first_eye]
        self._regions = log.SetRegions(())
        self._corrections: list[log.CorrectDrift] = []
        self._boundaries: list[log.ArmBoundary] = []
        self._gates: dict[str, Check] = {}
        self._cases: list[Case] = []
        self._markers: deque[Marker] = deque(maxlen=MOST_ARMED)  # a flip may be marked before its trial is opened
        self._target = Target(0.0, math.nan, math.nan)
        self._untimed: dict[str, Message] = {}  # news that waits for a sample to tell the time
        if predicts:
            self._flight = landing.fitted()
            machine.add_stage(land, self._flight)

    def prepare(self) -> None:
        compile_stage(smooth, Cursor.dtype)
        compile_stage(watch, Watch.dtype)

    def start_cursor(self) -> None:
        self.cursor = Cursor.allocate()
        self._machine.add_stage(smooth, self.cursor)

    def drift(self) -> tuple[float, float]:
        return _total(self._corrections)

    def standing(self) -> list[log.Command]:
        lines = self._watch.lines if self._boundaries else ()
        armed = [boundary for boundary, line in zip(self._boundaries, lines, strict=False) if not line.fired]
        regions = [self._regions] if self._regions.regions else []
        return [*self._corrections, *regions, *armed, *(check.command for check in self._gates.values())]

    def named(self, said: list[Packed]) -> Sequence[Packed]:
        if self.unpack is unpack or not said:
            return said
        packed = WithNames(*said[0])
        packed.unpack = self.unpack
        return [packed]

    def obey(self, command: log.Command, now: float) -> list[Message]:
        """Carry out a command, or raise and change nothing. `now` is minus infinity between blocks."""
        self._open_cases()
        match command:
            case log.SetRegions(regions, t):
                said = self._layout.replace(regions, now)
                self._regions = command
                self._rename()
                return said + self._announce(Regions(now, regions, math.nan if t is None else t))
            case log.ArmBoundary():
                others = [place for place, armed in enumerate(self._boundaries) if armed.name != command.name]
                _require_room(others, "boundaries are armed")
                self._arm(others, [command])
            case log.ArmGate():
                _require_room(self._gates.keys() - {command.name}, "gates are armed")
                self._gates[command.name] = Check(command, self._eye)
            case log.Judge():
                _require_room(self._cases, "trials await a verdict")
                self._open(Case(command, command.t, self._eye))
            case log.Disarm(name):
                self._gates = {key: check for key, check in self._gates.items() if name not in (None, key)}
                if self._boundaries:
                    self._arm([place for place, armed in enumerate(self._boundaries) if name not in (None, armed.name)])
            case log.CorrectDrift():
                total = math.hypot(*_total([*self._corrections, command]))
                if total > command.limit:
                    raise Error(f"{total:.1f} degrees of drift is over the limit of {command.limit:g}; calibrate again")
                return self._correct([*self._corrections, command], now)
            case log.UndoDrift(everything):
                return self._correct([] if everything else self._corrections[:-1], now)
        return []

    def due(self) -> float:
        """When `wake` is next to be called."""
        if self._untimed:
            return -math.inf
        return min([math.inf, *(check.due for check in self._gates.values()), *(case.due for case in self._cases)])

    def wake(self, now: float, released: Sequence[Message]) -> list[Message]:
        """Take in the markers and targets that gaze has reached, and do what is due."""
        self._open_cases()
        for message in released:
            if isinstance(message, Marker):
                self._markers.append(message)
                for case in self._cases:
                    case.hear([message])
            elif isinstance(message, Target):
                self._target = message
                if self._regions.regions:
                    self._place_target()
        if not (math.isfinite(now) and now >= self.due()):
            return []
        untimed, self._untimed = self._untimed, {}
        said = [timed for message in untimed.values() for timed in self._announce(replace(message, t=now))]
        for name, check in list(self._gates.items()):
            if now >= check.due and (gate := check.look(self._track(), now)):
                said.append(gate)
                del self._gates[name]
        for case in list(self._cases):
            if now >= case.due and (trial := case.look(self._track(), now)):
                said.append(trial)
                self._cases.remove(case)
        return said

    def end_block(self, now: float) -> list[Message]:
        """End the visits and give the verdicts, with all labels settled. Gates and boundaries begin again."""
        if not math.isfinite(now):
            return []
        self._open_cases()
        said = self._layout.end_visits(now) if self._regions.regions else []
        said += filter(None, (case.look(self._track(), now, last=True) for case in self._cases))
        self._cases.clear()
        self._markers.clear()
        for check in self._gates.values():
            check.restart()
        if self._boundaries:
            self._arm([], self._boundaries)
        if self.cursor is not None:
            self.cursor.view(np.uint8).fill(0)
        return said

    @cached_property
    def _watch(self) -> Watch:
        self._memory = Watch.allocate()
        self._machine.add_stage(watch, self._memory)
        return Watch.view(self._memory)

    @cached_property
    def _layout(self) -> Layout:
        self._watch.areas.eye = self._machine.pipeline.first_eye
        return Layout(self._watch.areas, self._eye)

    @cached_property
    def _channel(self) -> tuple[Any, Track]:
        """The intake and track that triggers follow; kept, since each step into a record is slow."""
        channel = self._machine.pipeline.block.channels[0]
        return channel.intake, channel.track

    def _track(self) -> Track | None:
        intake, track = self._channel
        return track if intake.started else None

    def _announce(self, message: Message) -> list[Message]:
        if not math.isfinite(message.t):
            self._untimed[message.topic] = message
            return []
        self._untimed.pop(message.topic, None)
        if isinstance(message, Regions):
            message = replace(message, since=message.t) if math.isnan(message.since) else message
            self._regions, self._watch.areas.since = log.SetRegions(message.regions, message.since), message.since
            self._place_target()
        return [message]

    def _place_target(self) -> None:
        areas = self._watch.areas
        areas.target_x, areas.target_y = self._target.x, self._target.y

    def _correct(self, corrections: list[log.CorrectDrift], now: float) -> list[Message]:
        self._corrections = corrections
        self._machine.pipeline.drift_x, self._machine.pipeline.drift_y = total = _total(corrections)
        return self._announce(Drift(now, *total))

    def _arm(self, kept: list[int], new: Sequence[log.ArmBoundary] = ()) -> None:
        """Keep the boundaries in these places, which remember where gaze has been, and add new ones."""
        boundaries, lines = [*(self._boundaries[place] for place in kept), *new], np.asarray(self._watch.lines)
        lines[: len(kept)] = lines[kept]
        lines[len(kept) : len(boundaries)] = np.zeros((), lines.dtype)
        for place, boundary in enumerate(boundaries):
            line, angle = self._watch.lines[place], math.radians(boundary.direction)
            line.name, line.guard = -1 - place, boundary.guard
            line.x, line.y, line.bend = boundary.x, boundary.y, boundary.bend
            line.cos, line.sin = round(math.cos(angle), 15), round(math.sin(angle), 15)
        self._boundaries, self._watch.line_count = boundaries, len(boundaries)
        self._rename()

    def _open_cases(self) -> None:
        """Turn each boundary that has fired into a trial."""
        if self._boundaries and (fired := self._memory["lines"]["fired"][0, : len(self._boundaries)]).any():
            for place in np.flatnonzero(fired):
                line: Any = np.rec.array(self._memory["lines"][0, place : place + 1])[0]
                self._open(Case(self._boundaries[place], float(line.crossed), self._eye, line))
            self._arm(np.flatnonzero(~fired).tolist())

    def _open(self, case: Case) -> None:
        case.hear(self._markers)
        self._cases.append(case)

    def _rename(self) -> None:
        """A kernel's message has a number for its name, which `unpack` makes text. Boundaries count down from -1."""
        names = {str(float(place)): region.name for place, region in enumerate(self._regions.regions)}
        names |= {str(-1.0 - place): boundary.name for place, boundary in enumerate(self._boundaries)}
        self.unpack = partial(_unpack_named, names)


def _total(corrections: Sequence[log.CorrectDrift]) -> tuple[float, float]:
    return math.fsum(each.x for each in corrections), math.fsum(each.y for each in corrections)


def _require_room(present: Sized, what: str) -> None:
    if len(present) >= MOST_ARMED:
        raise UsageError(f"{MOST_ARMED} {what} already; disarm some, or use their names again")
