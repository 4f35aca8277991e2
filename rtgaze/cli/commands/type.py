import re
from pathlib import Path
from typing import Annotated

import typer

from rtgaze.cli.shared import Setup

OWN_WORD = 1e-4  # the frequency given to the user's own words: about that of the thousandth commonest


def command(
    setup: Setup,
    source: Annotated[str, typer.Argument(help="A tracker, or mouse to try it out.")] = "mouse",
    language: Annotated[str, typer.Option(metavar="CODE", help="Whose commonest words are offered.")] = "en",
    words: Annotated[int, typer.Option(min=1, metavar="N", help="How many of them.")] = 50_000,
    lexicon: Annotated[Path | None, typer.Option(metavar="FILE", help="Offer these words instead.")] = None,
    add: Annotated[Path | None, typer.Option(metavar="FILE", help="Offer these too, such as names.")] = None,
    layout: Annotated[str, typer.Option(metavar="NAME", help="qwerty, abc, ..., or rows with commas.")] = "qwerty",
    dwell: Annotated[float, typer.Option(min=0.2, max=10, metavar="SECONDS", help="To choose a key.")] = 0.8,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Keep the text in this new file.")] = None,
    monitor: Annotated[int, typer.Option(metavar="N", help="The one that the tracker watches.")] = 1,
) -> None:
    """Type by gaze alone, on a full-screen keyboard. Nothing is stored or published unless asked."""
    from rtgaze import windows
    from rtgaze.keyboard import app
    from rtgaze.keyboard.layout import layout as make_keys
    from rtgaze.tracing import common_words, read_lexicon

    keys = make_keys(layout)
    windows.application()
    if lexicon:
        offered = read_lexicon(lexicon)
    else:
        offered = common_words(language, words, [name for name in keys if len(name) == 1])
        if language == "en":  # wordfreq has no capitals
            offered = {re.sub(r"^i(?='|$)", "I", word): frequency for word, frequency in offered.items()}
    least = OWN_WORD * sum(offered.values())
    for word in read_lexicon(add) if add else ():
        # A name goes before the same letters in lower case.
        offered[word] = max(offered.get(word, 0), 1.01 * offered.get(word.lower(), 0), least)
    with app.keyboard(source, keys, offered, setup.screen, dwell, save, monitor, **setup.options) as window:
        windows.run(window)
