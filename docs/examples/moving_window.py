"""A moving window: text is readable only near gaze. During a saccade the window waits where the eye will land.

python moving_window.py [SOURCE] [SECONDS]
"""

import math
import sys

from psychopy import event, visual

import rtgaze

SOURCE = sys.argv[1] if len(sys.argv) > 1 else "mouse"
SIZE_MM, DISTANCE_MM = (531, 299), 600  # measure yours
TEXT = "The quick brown fox jumps over the lazy dog"
PITCH, LEFT, RIGHT = 24, 4, 8  # pixels for each letter; letters shown on either side of gaze
SECONDS = float(sys.argv[2]) if len(sys.argv) > 2 else 10

window = visual.Window(fullscr=True, units="pix")
window.mouseVisible = SOURCE == "mouse"
screen = rtgaze.Screen(px=window.clientSize, mm=SIZE_MM, distance_mm=DISTANCE_MM)
places = [PITCH * (index - len(TEXT) / 2) for index in range(len(TEXT))]
letters = [visual.TextStim(window, letter, pos=(x, 0), height=32) for letter, x in zip(TEXT, places, strict=True)]
masks = [visual.TextStim(window, "x", pos=(x, 0), height=32) for x in places]

with rtgaze.open(SOURCE, screen=screen, landing=True) as gaze:
    end, centre, frames, predicted = gaze.now() + SECONDS, math.nan, 0, 0
    while gaze.now() < end and not event.getKeys(["escape"]):
        landings = [message for message in gaze.poll() if message.topic == "landing"]
        sample = gaze.latest()
        if sample and landings and landings[-1].t >= sample.t - 0.004:
            centre, _ = screen.from_degrees(landings[-1].x, landings[-1].y, "centred")
            predicted += 1
        elif sample:  # the cursor holds still through a blink; once it is NaN, all is masked
            centre, _ = screen.from_degrees(sample.cursor_x, sample.cursor_y, "centred")
        for x, letter, mask in zip(places, letters, masks, strict=True):
            (letter if -LEFT <= (x - centre) / PITCH <= RIGHT else mask).draw()
        window.flip()
        frames += 1
print(f"{frames} frames, {predicted} of them placed by prediction")
window.close()
