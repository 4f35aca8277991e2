"""The likeliest sequence of labels, kept up to date as evidence comes."""

import math

import numpy as np
from numpy.typing import NDArray

from rtgaze.compiled import Struct, array, kernel
from rtgaze.compiled.track import Track, relabel
from rtgaze.detectors.parts.spans import MOST

STATES = 4  # fixation, saccade, pursuit and oscillation: a state is its label less one
RING = 2 * MOST


class Viterbi(Struct):
    states: int  # how many are in use
    count: int  # steps so far; set it to 0 to start afresh
    transition: NDArray[np.float64] = array(float, STATES, STATES)  # log probability, from row to column
    evidence: NDArray[np.float64] = array(float, STATES)  # log likelihood of the next step
    score: NDArray[np.float64] = array(float, 2, STATES)
    starts: NDArray[np.int64] = array(int, RING)
    path: NDArray[np.uint8] = array(np.uint8, RING)
    back: NDArray[np.uint8] = array(np.uint8, RING, STATES)


@kernel
def decode(viterbi: Viterbi, track: Track, first: int, stop: int, lag: int) -> int:
    """Add a step for the points from `first` up to `stop`, revise the `lag` steps before it, and return its label."""
    now = viterbi.count
    viterbi.count += 1
    old, new, best = (now + 1) % 2, now % 2, 0
    for state in range(viterbi.states):
        top = -math.inf if now else 0.0
        for before in range(viterbi.states if now else 0):
            score = viterbi.score[old, before] + viterbi.transition[before, state]
            if score > top:
                top, viterbi.back[now % RING, state] = score, before
        viterbi.score[new, state] = top + viterbi.evidence[state]
        best = state if viterbi.score[new, state] > viterbi.score[new, best] else best
    top = viterbi.score[new, best]
    for state in range(viterbi.states):
        viterbi.score[new, state] -= top

    viterbi.starts[now % RING], state = first, best
    for step in range(now, max(now - lag, 0) - 1, -1):
        slot = step % RING
        if step < now and viterbi.path[slot] == state:
            break  # from here back, the path is the one already written
        relabel(track, viterbi.starts[slot], stop, state + 1)
        viterbi.path[slot], stop, state = state, viterbi.starts[slot], viterbi.back[slot, state]
    return best + 1
