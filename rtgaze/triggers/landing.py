"""Where the saccade in flight will end: a small network over the last 80 ms of gaze, turned to point along it.

It is given no onset or label, so it serves any detector. `tools/fit_landing.py` fits it, and each saccade's true end
then corrects its reach and its radius for the eye and the tracker at hand.
"""

import math
from collections.abc import Sequence
from importlib import resources

import msgspec
import numpy as np
from numpy.typing import NDArray

from rtgaze.compiled import Struct, array, kernel
from rtgaze.compiled.outbox import Outbox, poster
from rtgaze.compiled.track import CAPACITY, Track, at, oldest_tracked
from rtgaze.geometry import Floats
from rtgaze.messages.triggers import Landing

LONGEST_INTERVAL = 1 / 180  # below about 200 Hz, most of a saccade is over before three samples show its course
LAGS = np.array([0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 23, 26, 30, 35, 42, 50, 62, 80]) / 1000
HEADING = 12  # the lag from which the direction of flight is taken
SPEED, PLACE, TIME = 200.0, 15.0, 0.02  # scales that bring inputs and outputs near to 1
MEMORY, GLANCE = 3.9, 0.06  # earlier gaze is looked up over this long, at these steps
BINS = 18  # along the line of flight, by the root of the distance
RECALLED = 3 * len(LAGS) + 3  # where those inputs start
INPUTS, WIDTH, OUTPUTS = RECALLED + 2 * BINS, 96, 4
LAYERS = 3
MIRROR = np.ones(INPUTS, np.float32)  # what swapping left and right does to the inputs
MIRROR[1:3] = MIRROR[7:RECALLED:3] = MIRROR[RECALLED + 1 :: 2] = -1

REMEMBERED = 256  # guesses in one saccade
TELLING, TELLING_TIME = 1.5, 0.016  # the reach is learnt from guesses that go this far ahead, this late in flight
CLIP = 0.2  # of the radius: the most that one miss can teach
PRIOR, LESSONS = 3, 60  # in saccades: the weight of the fitted model, and the memory
MISSES, WIDENING = 0.1, 0.05  # the radius widens, at this pace, while more than this share of guesses miss

_post = poster(Landing)
Single = NDArray[np.float32]


class Guess(Struct):
    x: float
    y: float
    cos: float  # of the heading
    sin: float
    telling: bool
    spread: float  # the radius as fitted


class Flight(Struct):
    bias: float  # what has been learnt of this eye: by how many radii it flies further
    widening: float  # and the log of the factor on the radius
    lessons: int
    onset: float
    began: float  # the first guess
    t: float  # the last
    count: int
    guesses: Sequence[Guess] = array(Guess, REMEMBERED)
    heading_x: float
    heading_y: float
    path: Floats = array(float, len(LAGS), 2)
    values: Single = array(np.float32, LAYERS + 1, WIDTH)  # the inputs, then what each layer gives
    weights: Single = array(np.float32, LAYERS, WIDTH + 1, WIDTH)  # a row for each input, and then the bias


def fitted() -> NDArray[np.void]:
    """Memory for a `Flight`, with the fitted weights."""
    memory = Flight.allocate()
    layers = msgspec.json.decode(resources.files(__package__).joinpath("landing.json").read_bytes())["layers"]
    for weights, (*rows, bias) in zip(memory["weights"][0], layers, strict=True):
        weights[: len(rows), : len(bias)], weights[WIDTH, : len(bias)] = rows, bias
    return memory


@kernel
def describe(flight: Flight, track: Track) -> None:
    """Fill in the network's inputs for the newest point."""
    index, oldest = track.newest, oldest_tracked(track)
    point, path, inputs = at(track, index), flight.path, flight.values[0]
    for lag in range(len(LAGS)):
        t = point.t - LAGS[lag]
        while index > oldest and at(track, index).t > t:
            index -= 1
        a, b = at(track, index), at(track, min(index + 1, track.newest))
        share = (t - a.t) / (b.t - a.t) if t > a.t else 0.0
        path[lag, 0], path[lag, 1] = a.x + share * (b.x - a.x), a.y + share * (b.y - a.y)

    angle = math.atan2(point.y - path[HEADING, 1], point.x - path[HEADING, 0])
    flight.heading_x, flight.heading_y = cos, sin = math.cos(angle), math.sin(angle)
    for lag in range(1, len(LAGS)):
        scale = 1 / (SPEED * (LAGS[lag] - LAGS[lag - 1]))
        vx, vy = (path[lag - 1, 0] - path[lag, 0]) * scale, (path[lag - 1, 1] - path[lag, 1]) * scale
        along, across = min(max(vx * cos + vy * sin, -5.0), 5.0), min(max(vy * cos - vx * sin, -5.0), 5.0)
        inputs[3 * lag + 3], inputs[3 * lag + 4], inputs[3 * lag + 5] = along, across, math.sqrt(abs(along))
    inputs[0] = min(max((point.x * cos + point.y * sin) / PLACE, -2.0), 2.0)
    inputs[1] = min(max((point.y * cos - point.x * sin) / PLACE, -2.0), 2.0)
    inputs[2], inputs[3], inputs[4], inputs[5] = cos, sin, abs(cos), max(track.interval / 0.002 - 1, 0.0)
    _recall(flight, track)


@kernel
def _recall(flight: Flight, track: Track) -> None:
    """How much gaze has lately rested at each distance ahead, and to which side: the eye tends to go back."""
    point, inputs, cos, sin = at(track, track.newest), flight.values[0], flight.heading_x, flight.heading_y
    for place in range(RECALLED, INPUTS):
        inputs[place] = 0.0
    for glance in range(2, int(MEMORY / GLANCE)):
        index = track.newest - round(glance * GLANCE / track.interval)
        if index < max(track.newest - CAPACITY + 1, 0):
            break
        x, y = at(track, index).x - point.x, at(track, index).y - point.y
        ahead, aside = x * cos + y * sin + 1, y * cos - x * sin
        if 0 < ahead < ((BINS - 1) / 3) ** 2:
            position, aside = 3 * math.sqrt(ahead), aside / (1 + ahead / 5)
            weight, share, place = 1 / (1 + aside * aside) ** 2, position % 1, RECALLED + 2 * int(position)
            inputs[place] += weight * (1 - share)
            inputs[place + 1] += weight * (1 - share) * aside
            inputs[place + 2] += weight * share
            inputs[place + 3] += weight * share * aside
    for place in range(RECALLED, INPUTS, 2):
        inputs[place], inputs[place + 1] = inputs[place] / (inputs[place] + 3), inputs[place + 1] / (inputs[place] + 3)


@kernel
def _think(flight: Flight) -> tuple[float, float, float, float]:
    """How far ahead and aside the end is, and the logs of the time left and the radius."""
    for layer in range(LAYERS):
        inputs, outputs, weights = flight.values[layer], flight.values[layer + 1], flight.weights[layer]
        for unit in range(WIDTH):
            outputs[unit] = weights[WIDTH, unit]
        for source in range(WIDTH):
            value = inputs[source]
            if layer:
                value *= np.float32(min(max(value / 6 + 0.5, 0.0), 1.0))  # hard swish
            for unit in range(WIDTH):
                outputs[unit] += value * weights[source, unit]
    answer = flight.values[LAYERS]
    return answer[0], answer[1], answer[2], answer[3]


@kernel
def _think_twice(flight: Flight) -> tuple[float, float, float, float]:
    """The mean of the answers for the saccade and for its mirror image, which is nearer than either."""
    one = _think(flight)
    for place in range(INPUTS):
        flight.values[0, place] *= MIRROR[place]
    other = _think(flight)
    return (one[0] + other[0]) / 2, (one[1] - other[1]) / 2, (one[2] + other[2]) / 2, (one[3] + other[3]) / 2


@kernel
def predict(flight: Flight, track: Track, outbox: Outbox, now: float, eye: int, onset: float) -> None:
    """Say where the saccade that began at `onset` will end."""
    describe(flight, track)
    point, (reach, aside, log_time, log_radius) = at(track, track.newest), _think_twice(flight)
    if onset != flight.onset or not flight.count:
        flight.onset, flight.began, flight.count = onset, point.t, 0
    guess = flight.guesses[min(flight.count, REMEMBERED - 1)]
    flight.count, flight.t = flight.count + 1, point.t
    guess.cos, guess.sin, guess.spread = flight.heading_x, flight.heading_y, math.exp(min(log_radius, 4.0))
    ahead = reach + flight.bias * guess.spread
    guess.x = point.x + ahead * guess.cos - aside * guess.sin
    guess.y = point.y + ahead * guess.sin + aside * guess.cos
    guess.telling = reach > TELLING and point.t - flight.began >= TELLING_TIME

    message = _post(outbox, now)
    message.eye, message.onset, message.x, message.y = eye, onset, guess.x, guess.y
    message.remaining, message.radius = TIME * math.exp(min(log_time, 2.0)), guess.spread * math.exp(flight.widening)


@kernel
def learn(flight: Flight, x: float, y: float) -> None:
    """The saccade came to rest at (`x`, `y`). People differ in how far a given start takes them, trackers in noise."""
    count, telling, short, missed = min(flight.count, REMEMBERED), 0, 0.0, 0
    for index in range(count):
        guess = flight.guesses[index]
        missed += math.hypot(x - guess.x, y - guess.y) > guess.spread * math.exp(flight.widening)
        if guess.telling:
            telling += 1
            short += min(max(((x - guess.x) * guess.cos + (y - guess.y) * guess.sin) / guess.spread, -CLIP), CLIP)
    flight.count = 0
    flight.widening = min(max(flight.widening + WIDENING * (missed / count - MISSES), 0.0), 2.0)
    if telling:
        flight.lessons = min(flight.lessons + 1, LESSONS)
        flight.bias += short / telling / (flight.lessons + PRIOR)
