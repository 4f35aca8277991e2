import numpy as np

from rtgaze import Rectangle
from rtgaze.simulate import simulate
from rtgaze.simulate.typist import Typist

PITCH = 2.6
KEYS = {
    key: ((column - (len(keys) - 1) / 2) * PITCH, (1 - row) * PITCH)
    for row, keys in enumerate(["qwertyuiop", "asdfghjkl", "zxcvbnm", " "])
    for column, key in enumerate(keys)
}
REGIONS = [Rectangle(key.replace(" ", "Space").title(), x, y, PITCH, PITCH) for key, (x, y) in KEYS.items()]
WORDS = (
    "the to too be bee and a i in is it of off hello world help held water want some please nurse call rat trap part"
)
LEXICON = {word: 1 / rank for rank, word in enumerate(WORDS.split(), 1)}
CAREFUL = {"scatter": 0.08, "strays": 0, "skips": 0}
TABLE_1 = """
# Which of three words is typed
type -> R A T end     1/3
type -> T R A P end   1/3
type -> P A R T end   1/3
end  -> Space         1
"""


def looking(keys, seconds=0.3, rate=120, offset=0j, **tracker):
    """Simulated gaze that rests on exactly these keys."""
    typist = Typist(KEYS, scatter=0)
    typist.offset = offset
    gaze = simulate(movements=[move for key in keys for move in typist.look(KEYS[key], seconds)], rate=rate, **tracker)
    start = np.searchsorted(gaze.t, gaze.events[0].offset)
    return gaze.t[start:], gaze.x[start:], gaze.y[start:]


def write_csv(path, t, x, y):
    np.savetxt(path, np.column_stack([t, x, y]), "%.5f", ",", header="time_s,x_deg,y_deg", comments="")
    return path
