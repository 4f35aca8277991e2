"""Any detector, followed by a hidden Markov model that takes its labels as noisy sightings of the true ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rtgaze import detectors
from rtgaze.compiled import Struct, array, kernel
from rtgaze.compiled.cache import call
from rtgaze.compiled.track import Track, at, is_lost
from rtgaze.detectors.contract import Detector
from rtgaze.detectors.parts.grid import TICK
from rtgaze.detectors.parts.models import damaged, load_model
from rtgaze.detectors.parts.spans import Stretch, is_losing, samples
from rtgaze.detectors.parts.viterbi import STATES, Viterbi, decode
from rtgaze.errors import UsageError
from rtgaze.labels import FIXATION, PSO
from rtgaze.plugins import Positive

ROOM = 2**18  # words for the base's state
LONGEST = 2.0  # seconds of labels that the track can keep open at 2000 Hz

# For a base that no model was counted for. Rows are true labels: fixation, saccade, pursuit, oscillation.
TRANSITIONS = ((0.987, 0.01, 0.003, 1e-6), (0.05, 0.9, 0.03, 0.02), (0.003, 0.01, 0.987, 1e-6), (0.1, 0.02, 0.03, 0.85))
EMISSIONS = (
    (0.93, 0.002, 0.067, 0.001),
    (0.05, 0.85, 0.099, 0.001),
    (0.4, 0.002, 0.597, 0.001),
    (0.05, 0.05, 0.05, 0.85),
)


class SmoothedState(Struct):
    step: int
    waits: float  # how long the base keeps a label open
    lag: float
    next: int  # the first point whose label the base can still change
    viterbi: Viterbi
    evidence: NDArray[np.float64] = array(float, STATES, STATES)  # for each second of a label, by true label
    room: NDArray[np.int64] = array(int, ROOM)


@kernel
def step(state: SmoothedState, track: Track) -> int:
    settled, viterbi = track.settled, state.viterbi
    track.settled = state.next = max(state.next, settled)  # to the base, what has been smoothed is settled
    label: int = call(state.step, state.room.ctypes.data, track)
    track.settled = settled
    until = at(track, track.newest).t - state.waits
    while state.next < track.newest and (is_losing(track) or at(track, state.next).t <= until):
        point = at(track, state.next)
        state.next += 1
        if is_lost(point) or not FIXATION <= point.label <= PSO:
            viterbi.count = 0
            continue
        for truth in range(STATES):
            viterbi.evidence[truth] = state.evidence[truth, point.label - 1] * track.interval
        decode(viterbi, track, state.next - 1, state.next, samples(track, state.lag))
    return label


class Smoothed(Detector, frozen=True):
    """Fixed-lag smoothing (Startsev & Dorr 2019) of the detector `base`, made with `base_options`.

    The live labels are the base's own. A `model` from `rtgaze train smoothed` holds how often each true label follows
    another and how the base calls it; without one, generic figures are used. Each 4 ms of the base's labels counts as
    `trust` sightings, and Viterbi's path is final `lag` after they are.
    """

    State = SmoothedState
    step = step

    base: str = "ivvt"
    base_options: dict[str, Any] = {}  # noqa: RUF012 (msgspec copies it)
    model: str | None = None
    lag: Stretch = 0.2
    trust: Positive = 1.0

    def kind(self) -> str:
        """What its model says that it is for: the counts hold for one base alone."""
        return f"smoothed --set base={self.base}"

    def made_base(self) -> Detector:
        if "detector" in self.base_options:
            raise UsageError("base_options cannot name a detector; give it as base")
        base = detectors.make(self.base, **self.base_options)
        if base.State.dtype.itemsize > 8 * ROOM or base.revises() + self.lag > LONGEST:
            raise UsageError(f"{self.base} keeps too much state or waits too long to be smoothed; choose another base")
        return base

    @property
    def finds_lids(self) -> bool:  # type: ignore[override]
        return self.made_base().finds_lids

    def revises(self) -> float:
        return self.made_base().revises() + self.lag

    def start(self, state: SmoothedState) -> None:
        base = self.made_base()
        memory = base.State.allocate()
        base.start(base.State.view(memory))
        state.room.view(np.uint8)[: memory.nbytes] = memory.view(np.uint8)
        state.step, state.waits, state.lag = base.address(), base.revises(), self.lag

        shares: Any = (TRANSITIONS, EMISSIONS)
        if self.model is not None:
            shapes = dict.fromkeys(("transitions", "emissions"), (STATES, STATES))
            shares = list(load_model(self.model, self.kind(), shapes).values())
            if np.min(shares) <= 0:
                raise damaged(self.model, self.kind(), "a probability is not above zero")
        transitions, emissions = np.log(shares)
        # Staying is charged by the second and changing by the change, so that no rate favours either.
        stays = transitions.diagonal()[:, None]
        state.viterbi.states, state.viterbi.transition[:] = STATES, transitions - stays.T
        state.evidence[:] = (self.trust * emissions + stays) / TICK


DETECTOR = Smoothed
