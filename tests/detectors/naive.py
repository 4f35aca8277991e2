"""Slow, obvious twins of the compiled detectors, for evenly sampled gaze without loss."""

import numpy as np
from filterpy.common import Q_continuous_white_noise
from filterpy.kalman import KalmanFilter
from scipy.stats import norm

from rtgaze.labels import FIXATION, PURSUIT, SACCADE


def speeds(t, x, y, span):
    steps = max(round(span / (t[1] - t[0])), 1)
    before = np.maximum(np.arange(len(t)) - steps, 0)
    return np.r_[0, np.hypot(x - x[before], y - y[before])[1:] / (t - t[before])[1:]]


def running_median(values, interval, start, floor):
    estimates = [start]
    for count, value in enumerate(values[1:], 1):
        factor = 1 + max(min(interval / 2, 0.1), 2 / (count + 4))
        estimates.append(max(estimates[-1] * factor ** (1 if value > estimates[-1] else -1), floor))
    return np.array(estimates)


def gated(t, x, y, strong, weak, options, delay):
    """Whether each sample is a saccade: live, and once settled."""
    live, settled = np.zeros((2, len(t)), bool)
    calm, index = 0, 1
    while index < len(t):
        if not strong[index]:
            calm = calm if weak[index] else index
            index += 1
            continue
        first = max(np.searchsorted(t, t[calm + 1] - delay), 1)
        last = index
        while index < len(t) and (weak[index] or t[index] - t[last] <= options.hold):
            live[index], last = True, index if weak[index] else last
            index += 1
        if index == len(t):
            settled[first:] = True
            break
        amplitude = np.hypot(x[last + 1] - x[first - 1], y[last + 1] - y[first - 1])
        settled[first : last + 1] = amplitude >= options.min_amplitude or t[index] - t[first] >= 0.1
        calm, index = index, index + 1
    return live, settled


def ivt(t, x, y, options):
    speed = speeds(t, x, y, options.span)
    threshold = options.threshold or np.maximum(options.floor, options.factor * running_median(speed, t[1], 10, 2))
    return gated(t, x, y, speed > threshold, speed > options.release * threshold, options, options.span / 3)


def ikf(t, x, y, options):
    noise = running_median(np.r_[0, np.hypot(np.diff(x), np.diff(y))], t[1], 0.1, 0.002) / 1.665
    kalman = KalmanFilter(dim_x=4, dim_z=2)
    kalman.x = np.array([x[0], 0, y[0], 0])
    kalman.P = np.diag([noise[0] ** 2, 1e3] * 2)
    kalman.F = np.kron(np.eye(2), [[1, t[1]], [0, 1]])
    kalman.H = np.kron(np.eye(2), [1, 0])
    kalman.Q = Q_continuous_white_noise(2, t[1], options.agility**2, block_size=2)
    statistic = np.zeros(len(t))
    for i in range(1, len(t)):
        kalman.predict()
        kalman.update(np.array([x[i], y[i]]), R=noise[i] ** 2)
        statistic[i] = (kalman.x[1::2] ** 2).sum() / (options.slow**2 + kalman.P[0, 1] ** 2 / kalman.P[0, 0])
    strong, weak = statistic > options.chi_square, statistic > options.release * options.chi_square
    return gated(t, x, y, strong, weak, options, 0.003)


def ibdt(t, x, y, options):
    """The live labels."""
    dt, odds = t[1], np.zeros(len(t))
    mean, variance, count = np.log(options.floor + 12), 0.1, 4
    for i, value in list(enumerate(np.log(options.floor + speeds(t, x, y, options.span))))[1:]:
        fast = max(np.log(120), mean + 1)
        odds[i] = norm.logpdf(min(value, fast), fast, 0.2**0.5) - norm.logpdf(max(value, mean), mean, variance**0.5)
        slow = 1 / (1 + np.exp(min(odds[i], 5) - 2))
        count = min(count + slow, 1 + 5 / dt)
        variance = max(variance + slow / count * ((value - mean) ** 2 - variance), 0.01)
        mean += slow / count * (value - mean)
    strong, weak = odds > options.start_odds, odds > options.keep_odds
    live, _ = gated(t, x, y, strong, weak, options, options.span / 3)

    labels, steps = np.full(len(t), FIXATION), np.diff(x + 1j * y, prepend=0)
    rough = velocity = ratio = prior = p = 0
    slow_label, delay = FIXATION, int(np.ceil(0.008 / dt))
    for i in range(delay + 1, len(t)):
        known = slice(i + 1)
        if gated(t[known], x[known], y[known], strong[known], weak[known], options, options.span / 3)[1][i - delay]:
            kept = options.refixation / (options.refixation + abs(steps[i - delay]))
            rough, velocity = rough * kept, velocity * kept
        else:
            rough += (steps[i - delay] / dt - rough) * dt / (options.smoothing + dt)
            velocity += (rough - velocity) * dt / (options.smoothing + dt)
            excess = max(abs(velocity) / options.pursuit_speed - 1, 0)
            prior += (ratio - prior) * dt / (options.memory + dt)
            ratio += ((excess > 0) - ratio) * dt / (options.memory + dt)
            p = ratio * prior / (ratio * prior + np.exp(-(min(excess / 0.53, 5) ** 2)) * (1 - prior) / 2)
        if not live[i]:
            slow_label = PURSUIT if p > 0.9 else FIXATION if p < 0.1 else slow_label
        labels[i] = slow_label
    return np.where(live, SACCADE, labels)
