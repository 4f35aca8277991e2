"""The boundary paradigm: a word changes during the saccade towards it, and spoiled trials are run again.

python boundary.py [SOURCE]
"""

import sys
from collections import deque

from psychopy import event, visual

import rtgaze

SCREEN = rtgaze.Screen(px=(1280, 720), mm=(531, 299), distance_mm=600)  # measure yours
DELAY = 0.004  # from the flip to light at the word's row; measure it with a photodiode
PATIENCE, TRIES = 3.0, 6  # seconds for a trial, and trials in all

todo = deque([("beach", "brxol"), ("river", "nqsom"), ("house", "kavxo")])  # each word, and its preview
window = visual.Window([int(side) for side in SCREEN.px], units="pix")
start = visual.TextStim(window, "They walked to the", pos=(-10, 0), anchorHoriz="right", alignText="right")
word = visual.TextStim(window, "", pos=(10, 0), anchorHoriz="left", alignText="left")

with rtgaze.open(sys.argv[1] if len(sys.argv) > 1 else "sim", screen=SCREEN) as gaze:
    for number in range(TRIES):
        if not todo or event.getKeys(["escape"]):
            break
        target, word.text = item = todo.popleft()
        changed = visual.TextStim(window, target, pos=(10, 0), anchorHoriz="left", alignText="left")  # made ahead
        gaze.poll()  # forget the last trial's messages
        gaze.arm_boundary(0, 0, "right", units="centred", name=f"trial {number}", delay=DELAY)
        start.draw()
        word.draw()
        window.flip()

        start.draw()  # the next picture waits in the back buffer, so only a flip is left to do
        changed.draw()
        trial = None
        if gaze.wait("boundary", timeout=PATIENCE):
            window.callOnFlip(gaze.mark, "flip")
            window.flip()
            trial = gaze.wait("trial", timeout=2)
        gaze.disarm()

        print(target, f"{trial.verdict}, {1000 * trial.late:+.0f} ms from landing" if trial else "never crossed")
        if not (trial and trial.ok):
            todo.append(item)
        window.clearBuffer()
        window.flip()
window.close()
