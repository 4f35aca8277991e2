"""What the network sees of gaze. Training runs these same kernels, so a change here needs new weights.

Velocities are complex numbers. The network gets their sizes on a log scale and the cosines between them, so it learns
each movement once for all directions. Only the share that is vertical is told apart, as lids move that way.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rtgaze.compiled import Struct, array, kernel
from rtgaze.detectors.parts.noise import TINY

TICK = 0.004  # seconds between steps of the recurrent layer, as nearly as whole samples allow
MOST_TICKS = 25  # for one sample, however long the gap before it
QUICK, ALL = 20, 56  # how many inputs are renewed at every sample, and at every tick

SMOOTHING = (0.0005, 0.002, 0.005, 0.012, 0.03, 0.1, 0.4)  # time constants of the velocities
MEMORIES = (0.03, 0.08, 0.2, 0.6, 2.0)  # and of the lines that are fitted between saccades
NOISE_MEMORY, HABIT_MEMORY = 1.0, 5.0
JUMP_SPEED, JUMP_NOISES, JUMP_HOLD = 16.0, 3.0, 0.016  # a rough rule for saccades, only to keep them out of the lines
TINY_STEP = complex(TINY, TINY)


class Line(Struct):
    """Least squares of position on time, with fading memory. Each stretch between jumps has an intercept of its own."""

    weight: float
    mean_t: float
    mean: complex
    spread: float
    covariance: complex
    slope: complex


class Senses(Struct):
    count: int  # of steps between tracked samples
    started: bool
    tracked: bool
    t: float
    position: complex
    tick_t: float
    lost_t: float
    velocities: NDArray[np.complex128] = array(complex, len(SMOOTHING))
    rough_noise: float  # the usual change of velocity between samples
    smooth_noise: float  # the usual speed about the drift
    scatter: float  # the usual distance from the fitted line
    colour: float  # the usual cosine between one step and the next, which a tracker's filter raises
    calm: float  # seconds spent between jumps
    usual_drift: float  # how fast this eye tends to move then, on the scale of the inputs
    usual_wander: float  # and how unsteadily
    fast_t: float  # when the rough rule last saw a saccade
    jumping: bool
    takeoff: complex
    jump: complex
    stretch: Line  # since the last jump
    earlier: complex  # the slope of the stretch before it
    earlier_weight: float
    lines: Sequence[Line] = array(Line, len(MEMORIES))
    inputs: NDArray[np.float32] = array(np.float32, ALL)


@kernel
def _power(z: complex) -> float:
    return z.real * z.real + z.imag * z.imag


@kernel
def _times(z: complex, factor: float) -> complex:
    return complex(z.real * factor, z.imag * factor)


@kernel
def _level(power: float, usual: float) -> float:
    """About log4 of a size over its usual value, from its square. A float's bits are a good enough logarithm."""
    bits: int = np.float32(power * (1 / usual**2) + 0.01).view(np.int32)  # type: ignore[assignment]
    return (bits - (127 << 23)) * (0.25 / (1 << 23))


@kernel
def _cosine(a: complex, b: complex) -> float:
    return (a.real * b.real + a.imag * b.imag) / math.sqrt((_power(a) + 0.05) * (_power(b) + 0.05))


@kernel
def _follow(usual: float, value: float, gain: float, floor: float) -> float:
    """A running mean that saccades hardly move."""
    return usual + gain * (min(value, 2.5 * usual + floor) - usual) + TINY


@kernel
def sense(senses: Senses, t: float, x: float, y: float, interval: float) -> int:
    """Take in a point, which may be lost, and renew the inputs. Return how many ticks end at it."""
    position, tracked = complex(x, y), not math.isnan(x)
    if not senses.started:
        senses.started, senses.tick_t, senses.lost_t, senses.fast_t = True, t - TICK, t - 1, t
        senses.rough_noise, senses.smooth_noise, senses.scatter = 10.0, 5.0, 0.03
    elapsed = t - senses.tick_t
    due = elapsed >= TICK - interval / 2 or tracked != senses.tracked
    if tracked and senses.tracked:
        _sense_step(senses, _times(position - senses.position, 1 / (t - senses.t)), t - senses.t)
    else:
        for index in range(len(SMOOTHING)):
            senses.velocities[index] = 0
        for index in range(QUICK if tracked else ALL):
            senses.inputs[index] = 0
        senses.fast_t, senses.takeoff = t, position
    if not tracked:
        senses.lost_t = t
    senses.t, senses.position, senses.tracked = t, position, tracked
    senses.inputs[QUICK - 2] = _level(interval**2, TICK)
    senses.inputs[QUICK - 1] = 0.0 if due else elapsed / TICK + 0.5
    if not due:
        return 0
    senses.tick_t = t
    if tracked:
        _fit_lines(senses, min(elapsed, MOST_TICKS * TICK))
        _sense_drift(senses, elapsed)
    senses.inputs[ALL - 2] = not tracked
    return max(1, int(min(elapsed / TICK + 0.5, MOST_TICKS)))


@kernel
def countdown(left: int) -> float:
    """The last input, which `sense` leaves at zero. Slow trackers give several ticks a sample; so many are `left`."""
    return min(left, 4) / 2


@kernel
def _sense_step(senses: Senses, velocity: complex, dt: float) -> None:
    v, inputs, drift = senses.velocities, senses.inputs, senses.lines[1].slope
    last, recent = v[0] - drift, v[2] - drift
    for index in range(len(SMOOTHING)):
        v[index] += _times(velocity - v[index] + TINY_STEP, dt / (SMOOTHING[index] + dt))
    now, smooth = v[0] - drift, v[2] - drift
    for index in range(5):
        inputs[index] = _level(_power(v[index] - drift), 10.0)
    inputs[5], inputs[6] = _level(_power(last), 10.0), _level(_power(now - last), 10.0)
    inputs[7], inputs[8] = _level(_power(recent), 10.0), _level(_power(v[1]), 10.0)
    inputs[9], inputs[10] = _cosine(now, last), _cosine(now, recent)
    inputs[11], inputs[12] = _cosine(v[1], v[3]), _cosine(v[2], v[4])
    inputs[13], inputs[14] = _cosine(v[1] - drift, senses.jump), _cosine(smooth, 1j)
    inputs[15], inputs[16] = _level(senses.rough_noise**2, 10.0), _level(senses.smooth_noise**2, 5.0)
    pace = math.sqrt(_power(smooth))
    inputs[17] = min(pace / (senses.smooth_noise + 1), 12.0) / 3

    if pace > JUMP_SPEED + JUMP_NOISES * senses.smooth_noise:
        senses.fast_t = senses.t + dt
    senses.count += 1
    gain = max(min(dt / NOISE_MEMORY, 0.1), 1.5 / (senses.count + 3))
    senses.rough_noise = _follow(senses.rough_noise, math.sqrt(_power(now - last)), gain, 4.0)
    senses.smooth_noise = _follow(senses.smooth_noise, pace, gain, 2.0)
    senses.colour += gain * (inputs[9] - senses.colour) + TINY


@kernel
def _fit_lines(senses: Senses, dt: float) -> None:
    stretch, jumping = senses.stretch, senses.t - senses.fast_t < JUMP_HOLD
    if jumping:
        if stretch.weight > 0.05 and not senses.jumping:
            senses.earlier, senses.earlier_weight = stretch.slope, stretch.weight
        senses.jump = senses.position - senses.takeoff
        stretch.spread, stretch.covariance = 0.0, 0j
    else:
        senses.takeoff, line = senses.position, senses.lines[1]
        miss = senses.position - line.mean - _times(line.slope, senses.t - line.mean_t)
        senses.scatter = _follow(senses.scatter, math.sqrt(_power(miss)), dt / (0.3 + dt), 0.05)
    senses.jumping = jumping
    _fit(stretch, senses, dt, 1.0)
    for index in range(len(MEMORIES)):
        _fit(senses.lines[index], senses, dt, MEMORIES[index])


@kernel
def _fit(line: Line, senses: Senses, dt: float, memory: float) -> None:
    kept = memory / (memory + dt)
    weight = 0.0 if senses.jumping else line.weight * kept
    share, late, away = dt / (weight + dt), senses.t - line.mean_t, senses.position - line.mean
    line.spread = line.spread * kept + weight * share * late * late + TINY
    line.covariance = _times(line.covariance, kept) + _times(away, weight * share * late) + TINY_STEP
    line.weight, line.mean_t, line.mean = weight + dt, line.mean_t + share * late, line.mean + _times(away, share)
    line.slope = _times(line.covariance, 1 / (line.spread + 4e-6))  # a brief stretch says little


@kernel
def _sense_drift(senses: Senses, dt: float) -> None:
    v, lines, stretch, inputs = senses.velocities, senses.lines, senses.stretch, senses.inputs[QUICK:]
    slope, middle = stretch.slope, lines[2].slope
    for index in range(len(MEMORIES)):
        inputs[index] = 1.5 * _level(_power(lines[index].slope), 2.0)
    for index in range(len(MEMORIES) - 1):
        inputs[5 + index] = _cosine(lines[index].slope, lines[index + 1].slope)
    inputs[9], inputs[10] = _level(_power(v[5]), 8.0), _level(_power(v[6]), 5.0)
    inputs[11], inputs[12] = _cosine(v[5], middle), _cosine(v[6], middle)
    inputs[13] = 1.5 * _level(_power(slope), 2.0)
    inputs[14] = _level(_power(slope) * stretch.weight**2, 0.4)
    inputs[15] = _level(stretch.weight**2, 0.15)
    inputs[16], inputs[17] = 1.5 * _level(_power(senses.earlier), 2.0), _level(senses.earlier_weight**2, 0.15)
    inputs[18], inputs[19] = _cosine(slope, senses.earlier), _cosine(slope, lines[0].slope)
    inputs[20], inputs[21] = _cosine(slope, senses.jump), _cosine(senses.earlier, senses.jump)
    inputs[22], inputs[23] = _level(_power(senses.jump), 2.0), senses.jumping
    inputs[24], inputs[25] = abs(_cosine(middle, 1j)), _cosine(v[3], senses.earlier)
    inputs[26] = _level(senses.scatter**2, 0.06)
    inputs[27] = _level(_power(lines[0].slope - middle), 2.0)
    inputs[28] = _cosine(senses.jump, 1j)
    inputs[29] = max(1 - (senses.t - senses.lost_t) / 0.4, 0.0)
    if not senses.jumping:
        senses.calm = min(senses.calm + dt, HABIT_MEMORY)
        gain = min(dt / (senses.calm + 0.3), 1.0)
        senses.usual_drift += gain * (inputs[2] - senses.usual_drift)
        senses.usual_wander += gain * (inputs[27] - senses.usual_wander)
    inputs[30], inputs[31], inputs[32] = 2 * senses.usual_drift, 2 * senses.usual_wander, 2 * senses.colour
    inputs[33] = senses.calm / HABIT_MEMORY
