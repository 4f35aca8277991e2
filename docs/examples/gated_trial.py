"""Trials that start once the cross is fixated, correct drift there, and end when a picture is chosen by dwell.

python gated_trial.py [SOURCE]
"""

import sys

from psychopy import event, visual

import rtgaze

SOURCE = sys.argv[1] if len(sys.argv) > 1 else "mouse"
SIZE_MM, DISTANCE_MM = (531, 299), 600  # measure yours
SIDES, SIZE = {"left": -320, "right": 320}, 400  # pixels
TRIALS, PATIENCE = 3, 3.0

window = visual.Window(fullscr=True, units="pix")
window.mouseVisible = SOURCE == "mouse"
screen = rtgaze.Screen(px=window.clientSize, mm=SIZE_MM, distance_mm=DISTANCE_MM)
cross = visual.TextStim(window, "+", height=40)
pictures = [visual.Rect(window, width=SIZE, height=SIZE, pos=(x, 0), fillColor="white") for x in SIDES.values()]
regions = [rtgaze.Rectangle(name, x, 0, SIZE, SIZE, dwell=0.6) for name, x in SIDES.items()]

with rtgaze.open(SOURCE, screen=screen) as gaze:
    for number in range(TRIALS):
        if event.getKeys(["escape"]):
            break
        cross.draw()
        window.flip()
        gaze.arm_gate(0, 0, radius=2, duration=0.3, timeout=PATIENCE)
        gate = gaze.wait("gate", timeout=PATIENCE + 1)
        if not (gate and gate.passed):
            print(f"trial {number}: the cross was not fixated")
            continue
        try:
            gaze.correct_drift(gate.offset_x, gate.offset_y)
        except rtgaze.Error as error:  # too much drift: time for the tracker's own calibration
            print(f"trial {number}: {error}")
            gaze.undo_drift(everything=True)
            continue

        gaze.poll()  # forget what came before the trial
        for picture in pictures:
            picture.draw()
        window.flip()
        shown = gaze.now()
        gaze.set_regions(regions, units="centred")
        choice = gaze.wait("region.dwell", timeout=PATIENCE)
        window.flip()
        gaze.set_regions([])
        gaze.pause()  # closes the last fixation
        gaze.wait("block", timeout=1, since=shown)  # the correction ended a block too
        dwelt = {name: round(each.total_dwell, 2) for name, each in rtgaze.summarise_regions(gaze.poll()).items()}
        print(f"trial {number}: chose {choice.name if choice else 'nothing'}; seconds in each: {dwelt}")
window.close()
