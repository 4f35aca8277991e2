"""I-KF: a Kalman filter estimates the eye's velocity, and a chi-square test asks whether a slow eye explains it."""

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.track import Point, Track, at, distance
from rtgaze.detectors.contract import Detector
from rtgaze.detectors.parts.gate import REACH, Gate, close_gate, is_saccade
from rtgaze.detectors.parts.noise import RunningMedian, follow_median
from rtgaze.labels import FIXATION, SACCADE
from rtgaze.plugins import NonNegative, Positive

MEDIAN_STEP = 1.665  # of two-dimensional white noise, in standard deviations: 2 sqrt(ln 2)
QUIETEST = 0.002  # degrees
UNKNOWN_VELOCITY = 1e3  # variance to start from


class Kalman(Struct):
    """Position and velocity on each axis. The axes have the same model, so they share one covariance."""

    x: float
    y: float
    vx: float
    vy: float
    pp: float
    pv: float
    vv: float


class IKFState(Struct):
    agility: float
    slow: float
    chi_square: float
    release: float
    kalman: Kalman
    step_size: RunningMedian
    gate: Gate


@kernel
def update(f: Kalman, point: Point, dt: float, q: float, r: float) -> None:
    """Predict over `dt` with white acceleration of density `q`, then take in `point`, measured with variance `r`."""
    pp = f.pp + dt * (2 * f.pv + dt * (f.vv + dt * q / 3))
    pv = f.pv + dt * (f.vv + dt * q / 2)
    position_gain, velocity_gain = pp / (pp + r), pv / (pp + r)
    error_x, error_y = point.x - (f.x + dt * f.vx), point.y - (f.y + dt * f.vy)
    f.x, f.y = point.x - (1 - position_gain) * error_x, point.y - (1 - position_gain) * error_y
    f.vx, f.vy = f.vx + velocity_gain * error_x, f.vy + velocity_gain * error_y
    f.pp, f.pv, f.vv = position_gain * r, velocity_gain * r, f.vv + dt * q - velocity_gain * pv


@kernel
def step(state: IKFState, track: Track) -> int:
    point, f = at(track, track.newest), state.kalman
    if track.newest <= track.tracked_from:
        f.x, f.y, f.vx, f.vy = point.x, point.y, 0.0, 0.0
        f.pp, f.pv, f.vv = (state.step_size.value / MEDIAN_STEP) ** 2, 0.0, UNKNOWN_VELOCITY
        close_gate(state.gate, track)
        return FIXATION
    previous = at(track, track.newest - 1)
    dt = point.t - previous.t
    noise = follow_median(state.step_size, distance(previous, point), track.interval, QUIETEST) / MEDIAN_STEP
    update(f, point, dt, state.agility**2, noise**2)
    # For a slow eye the estimate varies by the eye's own speed and by the noise that the filter lets through.
    statistic = (f.vx**2 + f.vy**2) / (state.slow**2 + f.pv**2 / f.pp)
    strong, weak = statistic > state.chi_square, statistic > state.release * state.chi_square
    return SACCADE if is_saccade(state.gate, track, strong, weak, FIXATION) else FIXATION


class IKF(Detector, frozen=True):
    """Kalman filter with a chi-square test (Sauter et al. 1991; Komogortsev et al. 2010), for any rate.

    The published constants tie the test to one rate. Here the filter has a physical model (velocity wanders by
    `agility` degrees a second in one second) and measures its own noise. The statistic is the squared velocity over its
    variance for an eye that moves at about `slow`. A saccade starts above `chi_square` and lasts while the statistic
    is above `release` times as much; `hold` and `min_amplitude` are as in I-VT.
    """

    State = IKFState
    step = step

    agility: Positive = 250.0
    slow: Positive = 12.0
    chi_square: Positive = 12.0
    release: Positive = 0.4
    hold: NonNegative = 0.013
    min_amplitude: NonNegative = 0.4

    def revises(self) -> float:
        return REACH

    def start(self, state: IKFState) -> None:
        super().start(state)
        state.step_size.value = 0.1
        state.gate.hold, state.gate.min_amplitude, state.gate.delay = self.hold, self.min_amplitude, 0.003


DETECTOR = IKF
