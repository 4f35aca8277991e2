"""Where the keys are, in shares of the screen from its top left.

The space key and the candidates share the bottom row, so that gaze can go from one to the other without crossing a
letter. What could undo work is at the top, beyond a gap that an overshoot does not reach.
"""

from rtgaze.errors import UsageError
from rtgaze.regions import Rectangle

LAYOUTS = {
    "qwerty": "qwertyuiop,asdfghjkl,zxcvbnm",
    "qwertz": "qwertzuiopü,asdfghjklöä,yxcvbnm",
    "azerty": "azertyuiop,qsdfghjklm,wxcvbn",
    "abc": "abcdefghi,jklmnopqrs,tuvwxyz",
    "nordic": "qwertyuiopå,asdfghjklöä,zxcvbnmæø",
    "russian": "йцукенгшщзхъ,фывапролджэ,ячсмитьбю",
    "greek": "ερτυθιοπ,ασδφγηξκλ,ζχψωβνμ",
}
SYMBOLS = "1234567890,!'-:@/()éàäöüñçè"
SLOTS = "slot 1", "slot 2", "slot 3", "slot 4"  # the likelier the nearer to the space
STOPS = {"full stop": ".", "question mark": "?"}

EDGE = 0.01
LETTERS_TOP, LETTERS_HEIGHT = 0.28, 0.48
TEXT = Rectangle("text", 0.5, 0.11, 0.46, 0.19)
NOTICE = Rectangle("notice", 0.5, 0.243, 0.98, 0.06)
# Beside the text, where reading may linger, are the two that lose nothing. Rest is out of the corner, where tracking is
# poorest, since it is also the only way back.
_TOP = {"copy": 0.065, "rest": 0.19, "spell": 0.81, "delete": 0.935}
_BOTTOM = dict(zip(SLOTS, (0.27, 0.73, 0.092, 0.908), strict=True))


def layout(name: str) -> dict[str, Rectangle]:
    """The keys by name, for one of `LAYOUTS` or for rows of letters with commas between them."""
    rows = LAYOUTS.get(name, name).split(",")
    letters = "".join(rows)
    if not (2 <= len(rows) <= 4 and all(map(str.isalpha, rows)) and len(set(letters)) == len(letters)):
        cure = f"use one of {', '.join(LAYOUTS)}, or 2 to 4 rows that have each letter once, as in {LAYOUTS['abc']}"
        raise UsageError(f"{name!r} is not a layout; {cure}")
    width, height = (1 - 2 * EDGE) / max(*map(len, rows), len(rows[-1]) + 3), LETTERS_HEIGHT / len(rows)
    keys = [
        Rectangle(
            letter, 0.5 + (column - (len(row) - 1) / 2) * width, LETTERS_TOP + (index + 0.5) * height, width, height
        )
        for index, row in enumerate(rows)
        for column, letter in enumerate(row)
    ]
    corners = EDGE + width / 2, 1 - EDGE - width / 2
    keys += [Rectangle(stop, x, keys[-1].y, width, height) for stop, x in zip(STOPS, corners, strict=True)]
    keys += [Rectangle(control, x, TEXT.y, 0.11, TEXT.height) for control, x in _TOP.items()]
    keys += [Rectangle(slot, x, 0.905, 0.165, 0.16) for slot, x in _BOTTOM.items()]
    keys += [Rectangle("space", 0.5, 0.905, 0.22, 0.16)]
    return {key.name: key for key in keys}
