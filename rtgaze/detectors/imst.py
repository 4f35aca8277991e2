"""I-MST: a minimum spanning tree, cut at its long edges, falls into fixations."""

import math

import numpy as np
from numpy.typing import NDArray

from rtgaze.compiled import Struct, array, kernel
from rtgaze.compiled.track import Track, at, relabel
from rtgaze.detectors.contract import Detector
from rtgaze.detectors.parts.spans import MOST, SLOW_SAMPLE, Brief, Stretch, covers, is_losing, samples
from rtgaze.detectors.parts.threshold import Guess, seems_fast
from rtgaze.labels import FIXATION, SACCADE
from rtgaze.plugins import Positive


class IMSTState(Struct):
    edge: float
    block: float
    stride: float
    first: int  # the first point that is in no block yet
    root: int  # the last node of the block before, which ties the two together
    guess: Guess
    nodes: NDArray[np.int64] = array(int, MOST + 2)
    cluster: NDArray[np.int64] = array(int, MOST + 2)
    nearest: NDArray[np.float64] = array(float, MOST + 2)  # squared distance to the tree


@kernel
def grow_tree(state: IMSTState, track: Track, count: int) -> None:
    """Prim's algorithm. It takes every short edge before a long one, so each long edge starts the next cluster."""
    for node in range(count):
        state.cluster[node], state.nearest[node] = -1, math.inf
    added = cluster = 0
    for _ in range(count):
        cluster += state.nearest[added] >= state.edge**2
        state.cluster[added] = cluster
        a, shortest = at(track, state.nodes[added]), math.inf
        for node in range(count):
            if state.cluster[node] < 0:
                b = at(track, state.nodes[node])
                state.nearest[node] = min(state.nearest[node], (b.x - a.x) ** 2 + (b.y - a.y) ** 2)
                if state.nearest[node] < shortest:
                    added, shortest = node, state.nearest[node]


@kernel
def label_block(state: IMSTState, track: Track, last: int) -> None:
    stride = samples(track, state.stride)
    count = (last - state.root + stride - 1) // stride + 1
    for node in range(count):
        state.nodes[node] = max(last - (count - 1 - node) * stride, state.root)
    grow_tree(state, track, count)
    for node in range(1, count):
        label = FIXATION if state.cluster[node] == state.cluster[node - 1] else SACCADE
        relabel(track, state.nodes[node - 1] + 1, state.nodes[node] + 1, label)
    state.first, state.root = last + 1, last


@kernel
def step(state: IMSTState, track: Track) -> int:
    if state.first < track.newest and (is_losing(track) or covers(track, state.first, track.newest - 1, state.block)):
        label_block(state, track, track.newest - 1)
    if is_losing(track):
        state.first = state.root = track.tracked_from
    return SACCADE if seems_fast(state.guess, track) else FIXATION


class IMST(Detector, frozen=True):
    """Minimum spanning tree (Goldberg & Schryver 1995).

    The tree joins one point for each `stride` of a `block`. Edges of `edge` degrees or more are cut, and a move from
    one of the parts to another is a saccade.
    """

    State = IMSTState
    step = step

    edge: Positive = 0.6
    block: Stretch = 0.4
    stride: Brief = 0.008

    def revises(self) -> float:
        return self.block + SLOW_SAMPLE  # a dropout can put off its last point


DETECTOR = IMST
