"""The boundary paradigm: a word changes during the saccade towards it, and spoiled trials are run again.

python boundary.py [SOURCE] [RECORDING.mcap]
"""

import sys
from collections import deque

from psychopy import event, visual

import rtgaze

SOURCE = sys.argv[1] if len(sys.argv) > 1 else "mouse"
RECORDING = sys.argv[2] if len(sys.argv) > 2 else None
SIZE_MM, DISTANCE_MM = (531, 299), 600  # measure yours
DELAY = 0.004  # from the flip to light at the word's row; measure it with a photodiode
PATIENCE, TRIES = 5.0, 6  # seconds for each step of a trial, and trials in all

todo = deque([("beach", "brxol"), ("river", "nqsom"), ("house", "kavxo")])  # each word, and its preview
window = visual.Window(fullscr=True, units="pix")
window.mouseVisible = SOURCE == "mouse"
screen = rtgaze.Screen(px=window.clientSize, mm=SIZE_MM, distance_mm=DISTANCE_MM)
cross = visual.TextStim(window, "+", pos=(-280, 0), height=32)
start = visual.TextStim(window, "They walked to the", pos=(-5, 0), height=32, anchorHoriz="right", alignText="right")
after = {"pos": (5, 0), "height": 32, "anchorHoriz": "left", "alignText": "left"}

with rtgaze.open(SOURCE, screen=screen, record=RECORDING) as gaze:
    for number in range(1, TRIES + 1):
        if not todo or event.getKeys(["escape"]):
            break
        word, preview = todo[0]
        hidden, shown = (visual.TextStim(window, text, **after) for text in (preview, word))
        name, trial = f"{number} {word}", None
        cross.draw()
        window.flip()
        gaze.poll()  # forget the last trial's messages
        gaze.arm_gate(*cross.pos, units="centred", timeout=PATIENCE)
        if (gate := gaze.wait("gate", timeout=PATIENCE + 1)) and gate.passed:
            gaze.arm_boundary(0, 0, "right", units="centred", name=name, delay=DELAY)
            start.draw()
            hidden.draw()
            window.flip()
            start.draw()  # the next picture waits in the back buffer, so only a flip is left to do
            shown.draw()
            if gaze.wait("boundary", timeout=PATIENCE):
                window.callOnFlip(gaze.mark, "flip")
                window.flip()
                trial = gaze.wait("trial", timeout=PATIENCE)
            gaze.disarm()
            window.clearBuffer()

        print(f"{name}: {trial.verdict if trial else 'gaze did not go from the cross to the word'}")
        if trial and trial.ok:
            todo.popleft()
        else:
            todo.rotate(-1)
window.close()
