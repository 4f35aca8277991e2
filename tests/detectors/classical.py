"""Slow, obvious twins of the papers' detectors: settled labels for evenly sampled gaze without loss."""

import numpy as np
from matplotlib.path import Path
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import pdist, squareform
from scipy.stats import norm

from rtgaze.evaluate.scores import runs
from rtgaze.labels import FIXATION, PURSUIT, SACCADE, UNCLASSIFIED
from tests.detectors.naive import running_median, speeds


def count(t, seconds):
    return max(round(seconds / t[1]), 1)


def shifted(values, by):
    return values[np.clip(np.arange(len(values)) + by, 0, len(values) - 1)]


def thresholded(t, x, y, options):
    fast, steps = speeds(t, x, y, options.span) >= options.threshold, count(t, options.span)
    marked = fast.copy()
    for index in np.flatnonzero(fast) if steps * t[1] < 1.5 * options.span else ():
        marked[max(index - steps, 0) : index] = True
    return fast, marked


def boxes(x, y, size, limit, skip):
    """I-DT's fixations as (start, stop), and where it gave up. `skip` leaves out the point that ends each."""
    found, start = [], 0
    while start + size <= len(x):
        stop = start + size
        if np.ptp(x[start:stop]) + np.ptp(y[start:stop]) > limit:
            start += 1
            continue
        while stop < len(x) and np.ptp(x[start : stop + 1]) + np.ptp(y[start : stop + 1]) <= limit:
            stop += 1
        found.append((start, stop))
        start = stop + skip
    return found, start


def idt(t, x, y, options):
    pace, fast = speeds(t, x, y, 0.012), np.zeros(len(t), bool)
    for index, noise in enumerate(running_median(pace, t[1], 0, 11.25)):
        fast[index] = pace[index] > 4 * noise * (0.6 if fast[index - 1] else 1)
    labels = np.full(len(t), SACCADE)
    for start, stop in boxes(x, y, count(t, options.duration), options.dispersion, 1)[0]:
        if options.plain:
            labels[start : stop + 1] = FIXATION
            labels[start - 1] = SACCADE if start else labels[-1]
        elif len(slow := start + np.flatnonzero(~fast[start:stop])):
            labels[slow[0] : slow[-1] + 1] = FIXATION
        if not options.plain and stop < len(t) and not fast[stop]:
            labels[stop] = FIXATION
    return labels


def ivvt(t, x, y, options):
    pursuing = speeds(t, x, y, options.span) >= options.pursuit_speed
    return np.select([thresholded(t, x, y, options)[1], pursuing], [SACCADE, PURSUIT], FIXATION)


def ivdt(t, x, y, options):
    (fast, marked), labels = thresholded(t, x, y, options), np.full(len(t), PURSUIT)
    for start, stop in runs(~fast):
        a, b, part = x[start:stop], y[start:stop], labels[start:stop]
        found, rest = boxes(a, b, count(t, options.duration), options.dispersion, 0)
        for first, end in found:
            part[first:end] = FIXATION
        # What is left is too short for a window; it is pursuit if it has broken out of one.
        if rest < len(a) and np.ptp(a[rest:]) + np.ptp(b[rest:]) <= options.dispersion:
            part[rest:] = FIXATION if rest == 0 or part[rest - 1] == FIXATION else PURSUIT
        for first, end in runs(part == FIXATION):
            if first > 0 and end < len(part) and t[end - first] < options.gap:
                part[first:end] = PURSUIT
    return np.where(marked, SACCADE, labels)


def ivmp(t, x, y, options):
    (fast, marked), labels, size = thresholded(t, x, y, options), np.full(len(t), FIXATION), count(t, options.block)
    for start in range(0, len(t), size):
        block = slice(start, start + size)
        known = thresholded(*(c[: start + size + 1] for c in (t, x, y)), options)[1][block]
        directions = np.exp(1j * np.angle(np.diff((x + 1j * y)[block])))[~known[1:]]
        if abs(directions.mean()) > options.alignment * max(options.block / 0.002 / len(directions), 1) ** 0.5:
            labels[block] = PURSUIT
    return np.where(fast | marked, SACCADE, labels)


def imst(t, x, y, options):
    labels, size = np.full(len(t), FIXATION), count(t, options.block)
    for start in range(0, len(t), size):
        root, last = max(start - 1, 0), min(start + size, len(t)) - 1
        nodes = np.unique([root, *range(last, root, -count(t, options.stride))])
        tree = minimum_spanning_tree(squareform(pdist(np.c_[x, y][nodes]))).toarray()
        clusters = connected_components(tree * (tree < options.edge))[1]
        for node in np.flatnonzero(np.diff(clusters)):
            labels[nodes[node] + 1 : nodes[node + 1] + 1] = SACCADE
    return labels


def idet(t, x, y, options):
    labels, radius, reach = np.full(len(t), SACCADE), options.pace * max(options.stride, t[1]), count(t, options.reach)
    clusters = []
    for index in range(len(t)):
        close = (np.hypot(x - x[index], y - y[index]) <= radius) & (abs(np.arange(len(t)) - index) <= reach)
        ((start, stop),) = [run for run in runs(close) if run[0] <= index < run[1]]
        if stop - start >= max(count(t, options.duration), 2):
            if clusters and start < clusters[-1][1]:
                clusters[-1][1] = max(clusters[-1][1], stop)
            else:
                clusters.append([start + bool(clusters and start == clusters[-1][1]), stop])
    for start, stop in clusters:
        labels[start:stop] = FIXATION
    return labels


def viterbi(evidence, transition, lag):
    """For each step, its state on the best path through all that is known `lag` steps later."""
    scores, backs = [evidence[0]], [None]
    for row in evidence[1:]:
        ways = scores[-1][:, None] + transition
        scores.append(ways.max(axis=0) + row)
        backs.append(ways.argmax(axis=0))
    states = []
    for step in range(len(evidence)):
        end = min(step + lag, len(evidence) - 1)
        state = scores[end].argmax()
        for back in backs[end:step:-1]:
            state = back[state]
        states.append(state)
    return np.array(states)


def ihmm(t, x, y, options):
    dt, tick = t[1], max(options.span, t[1])
    durations = np.array([options.fixation_duration, options.saccade_duration])
    mean, variance, weight = np.array([15.0, 150]), np.array([15.0, 100]) ** 2, np.zeros(2)
    stay, belief, evidence = np.exp(-dt / durations), np.array([1.0, 0]), []
    for pace in speeds(t, x, y, options.span)[1:]:
        evidence.append(norm.logpdf(pace, mean, variance**0.5) * dt / tick)
        belief = (belief * stay + (belief * (1 - stay))[::-1]) * np.exp(evidence[-1] - evidence[-1].max())
        belief /= belief.sum()
        weight = np.maximum(weight * np.exp(-dt / options.memory), 0.1) + belief * dt
        variance += belief * dt / weight * ((pace - mean) ** 2 - variance)
        mean += belief * dt / weight * (pace - mean)
        variance[0] = max(variance[0], 25)
        mean[1], variance[1] = max(mean[1], mean[0] + 6 * variance[0] ** 0.5), max(variance[1], 36 * variance[0])
    transition = np.log(np.where(np.eye(2), stay, 1 - np.exp(-tick / durations[:, None])))
    return np.r_[FIXATION, 1 + viterbi(np.array(evidence), transition, count(t, options.lag))]


def iroi(t, x, y, options):
    """For regions that do not overlap."""
    labels = np.where(thresholded(t, x, y, options)[1], SACCADE, UNCLASSIFIED)
    inside = [Path(region.outline()).contains_points(np.c_[x, y]) for region in options.regions]
    for start, stop in sorted(run.tolist() for mask in inside for run in runs(mask)):
        start += start > 0 and labels[start - 1] == FIXATION
        if stop - start >= count(t, options.duration):
            labels[start:stop] = FIXATION
    return labels


def velocities(t, x, y, reach):
    """As complex numbers."""
    across = [sum(shifted(c, k) - shifted(c, -k) for k in range(1, reach + 1)) for c in (t, x, y)]
    return (across[1] + 1j * across[2]) / across[0]


def engbert(t, x, y, options):
    velocity = velocities(t, x, y, count(t, options.span / 2))
    ratios = [v / running_median(np.r_[0, abs(v)], t[1], 5, 0.2)[1:] for v in (velocity.real, velocity.imag)]
    labels = np.full(len(t), FIXATION)
    for start, stop in runs(np.hypot(*ratios) > options.factor):
        labels[start:stop] = SACCADE if stop - start >= count(t, options.duration) else FIXATION
    return labels


def eyelink(t, x, y, options):
    """Without the pursuit fix-up."""
    reach, z = count(t, 0.004), x + 1j * y
    velocity = velocities(t, x, y, reach)
    acceleration = abs(shifted(velocity, reach) - shifted(velocity, -reach)) / (2 * reach * t[1])
    labels, last = np.full(len(t), FIXATION), None
    for start, stop in runs((abs(velocity) > options.threshold) | (acceleration > options.acceleration)):
        moved = abs(z[start + count(t, options.duration) - 1 : stop] - z[max(start - 1, 0)]) >= options.motion
        if last is not None and t[start - 1] - t[last] <= options.hold:
            labels[last:stop], last = SACCADE, stop - 1
        elif moved.any():
            labels[start:stop], last = SACCADE, stop - 1
    return labels


def tobii(t, x, y, options):
    steps = count(t, options.span)
    z = sum(unit * np.median([shifted(c, k) for k in (-1, 0, 1)], axis=0) for unit, c in ((1, x), (1j, y)))
    moved, took = (shifted(c, steps // 2) - shifted(c, steps // 2 - steps) for c in (z, t))
    labels, fixations, z = np.full(len(t), SACCADE), [], x + 1j * y
    for start, stop in runs(abs(moved) <= options.threshold * took):
        own = np.arange(start, stop)
        near = fixations and t[start] - t[fixations[-1][-1]] <= options.merge_time
        if (
            near
            and abs(z[own[t[own - 1] - t[start] < 0.06]].mean() - z[fixations[-1]].mean()) <= options.merge_distance
        ):
            own = np.r_[fixations.pop(), own]
        fixations.append(own)
    for own in fixations:
        labels[own[0] : own[-1] + 1] = FIXATION if t[own[-1] - own[0]] + t[1] >= options.duration else UNCLASSIFIED
    return labels


def seeded(t, x, y, options):
    steps = count(t, options.span)
    moved, took = (shifted(c, steps // 2) - shifted(c, steps // 2 - steps) for c in (x + 1j * y, t))
    pace, saccade = abs(moved) / np.maximum(took, 1e-9), np.zeros(len(t), bool)
    for start, stop in runs(pace > options.edge):
        peaks = pace[start:stop].max() > options.peak * min(0.008 / t[1], 1)
        saccade[start:stop] = peaks and stop - start >= count(t, options.saccade_duration)
    return saccade


def dorr(t, x, y, options):
    saccade, z, size = seeded(t, x, y, options), x + 1j * y, count(t, options.duration)
    labels = np.where(saccade, SACCADE, FIXATION)
    for start, stop in runs(~saccade):
        still = np.zeros(stop - start, bool)
        for first in range(stop - start - size + 1):
            window = z[start + first :][:size]
            drift = abs(window[-(size // 2) :].mean() - window[: size // 2].mean()) / t[size - size // 2]
            still[first : first + size] |= (
                drift <= options.drift and abs(window - window.mean()).max() <= options.radius
            )
        for first, end in runs(~still):
            if end - first >= count(t, options.pursuit_duration) + (size - 1) * (end == len(still)):
                labels[start + first : start + end] = PURSUIT
    return labels


def larsson(t, x, y, options):
    saccade, hop, longest = seeded(t, x, y, options), count(t, 0.016), count(t, options.longest) - 1
    labels, margin = np.where(saccade, SACCADE, FIXATION), (count(t, 0.022) - hop + 1) // 2
    pieces = [slice(a, min(a + longest, stop)) for start, stop in runs(~saccade) for a in range(start, stop, longest)]
    for piece in pieces:
        z, aligned = (x + 1j * y)[piece], []
        for start in range(0, len(z), hop):
            steps = np.exp(1j * np.angle(np.diff(z[max(start - margin, 0) : start + hop + margin])))
            n, r = len(steps), abs(steps.sum())
            aligned += [np.exp((1 + 4 * n + 4 * (n**2 - r**2)) ** 0.5 - 1 - 2 * n) < options.significance] * hop
        aligned = np.array(aligned[: len(z)])
        segments = [slice(a, b) for a, b in (*runs(aligned), *runs(~aligned)) if b - a >= max(count(t, 0.04), 2)]
        nets = np.array([z[s][-1] - z[s][0] for s in segments])
        extents = np.array([np.hypot(np.ptp(z[s].real), np.ptp(z[s].imag)) for s in segments])
        direct = abs(nets) > options.directness * np.array([abs(np.diff(z[s])).sum() for s in segments])
        for segment, net, extent, is_direct in zip(segments, nets, extents, direct, strict=True):
            points = np.c_[z[segment].real, z[segment].imag]
            breadth, length = np.ptp(points @ np.linalg.eigh(np.cov(points.T))[1], axis=0)
            straight = breadth < options.flatness * length and abs(net) > options.consistency * length
            joint = extents[direct & (abs(np.angle(nets / net)) < np.pi / 4)].sum()
            if (extent > options.extent and (straight or not is_direct)) or (
                is_direct and joint > options.joint_extent
            ):
                labels[piece][segment] = PURSUIT
    return labels
