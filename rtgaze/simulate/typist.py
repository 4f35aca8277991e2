"""A simulated person who types by gaze, and is no more exact about it than a real one."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from rtgaze.errors import UsageError
from rtgaze.simulate.movements import Movement, blink, fixation, saccade

SHORTEST_UNDERSHOT = 2.5  # keys; nearer targets are hit in one saccade


class Typist:
    """Gives the movements for `simulate`, each going on from the last. `keys` maps letters to centres in degrees.

    `scatter` is the standard deviation of looks about a key's centre, in keys. The others are chances for each letter:
    that a long saccade falls short first, of a look at some other key, of no look at all (never for a word's first or
    last), and of a blink. Set `offset`, in degrees as x + iy, for a calibration that has drifted.
    """

    def __init__(
        self,
        keys: Mapping[str, Sequence[float]],
        seed: int = 0,
        *,
        scatter: float = 0.18,
        undershoots: float = 0.4,
        strays: float = 0.1,
        skips: float = 0.005,
        blinks: float = 0.02,
    ) -> None:
        self.offset = 0j
        self._keys = {key: complex(*place) for key, place in keys.items()}
        self._letters = [place for key, place in self._keys.items() if key != " "]
        self._pitch = min(abs(a - b) for a, b in itertools.combinations(self._letters, 2))
        self._random = np.random.default_rng(seed)
        self._scatter, self._undershoots, self._strays = scatter, undershoots, strays
        self._skips, self._blinks = skips, blinks
        self._position = 0j

    def type(self, text: str) -> list[Movement]:
        """Each word, and a look at the space after it, if there is such a key. A doubled letter gets one look."""
        if missing := set("".join(text.split())) - set(self._keys):
            raise UsageError(f"the typist has no key for {min(missing)!r}; add one, or change the text")
        return [movement for word in text.split() for movement in self._word(word)]

    def look(self, place: Sequence[float], seconds: float) -> list[Movement]:
        """Go to a place and stay there, as for a dwell."""
        return list(self._look(complex(*place), seconds))

    def restart(self) -> None:
        """The next movements are for a new simulation, which starts at the centre."""
        self._position = 0j

    def _word(self, word: str) -> Iterator[Movement]:
        random, letters = self._random, [letter for letter, _ in itertools.groupby(word)]
        for index, letter in enumerate(letters):
            if 0 < index < len(letters) - 1 and random.random() < self._skips:
                continue
            goal = self._keys[letter]
            if random.random() < self._strays:
                yield from self._look(self._letters[random.integers(len(self._letters))], self._brief())
            step = goal + self.offset - self._position
            if abs(step) > SHORTEST_UNDERSHOT * self._pitch and random.random() < self._undershoots:
                yield from self._look(goal - step * random.uniform(0.08, 0.25), self._brief())
            yield from self._look(goal, 0.1 + random.gamma(4, 0.04))
            if random.random() < self._blinks:
                yield blink(random.uniform(0.08, 0.2))
        if " " in self._keys:
            yield from self._look(self._keys[" "], random.uniform(0.35, 0.6))

    def _brief(self) -> float:
        return 0.05 + self._random.gamma(2, 0.03)

    def _look(self, place: complex, seconds: float) -> Iterator[Movement]:
        landing = place + self.offset + complex(*self._random.normal(0, self._scatter * self._pitch, 2))
        yield saccade(landing - self._position)
        yield fixation(seconds)
        self._position = landing
