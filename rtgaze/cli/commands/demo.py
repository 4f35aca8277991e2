import sys
from contextlib import closing
from typing import Annotated

import typer

import rtgaze
from rtgaze.cli.commands.view import Screenshot, ThemeName
from rtgaze.cli.shared import Setup
from rtgaze.errors import Error, UsageError

IN_TERMINAL = 20.0  # seconds


def command(
    setup: Setup,
    seconds: Annotated[float | None, typer.Option(min=0, max=1e6, help="How long to run.")] = None,
    terminal: Annotated[bool, typer.Option("--terminal", help="Open no window.")] = False,
    theme: ThemeName = None,
    screenshot: Screenshot = None,
) -> None:
    """Run the whole pipeline on a simulated tracker, in a window or else in the terminal."""
    from rtgaze.dashboard import app

    app.check_picture(screenshot)
    if terminal and screenshot:
        raise UsageError("a screenshot is of the window; leave out --terminal")
    try:
        if not terminal:
            app.start(theme)
    except UsageError:
        raise
    except Error as error:
        terminal, without = True, ", with no screenshot" if screenshot else ""
        print(f"rtgaze: the demo is in the terminal{without}. For the window: {error}", file=sys.stderr)
    if terminal:
        from rtgaze.cli.terminal import watch

        setup.options["seconds"] = seconds or IN_TERMINAL
        with rtgaze.open("sim", screen=setup.screen, **setup.options) as session:
            watch(session, "simulated gaze")
    else:
        from rtgaze.dashboard.state import Scenery

        screen = setup.screen or rtgaze.Screen((1920, 1080), (531, 299), 700)  # as simulated as the person before it
        with closing(app.open_feed("sim", screen, {"binocular": True} | setup.options)) as feed:
            app.run(feed, Scenery(), theme, seconds, screenshot)
