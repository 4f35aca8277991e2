from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from rtgaze.cli.shared import Reading, Setup
from rtgaze.errors import UsageError

Screenshot = Annotated[Path | None, typer.Option(metavar="FILE.png", help="Save the window to this new file on exit.")]
ThemeName = Annotated[str | None, typer.Option(metavar="NAME", help="dark or light; by default the last one used.")]


def command(
    setup: Setup,
    reading: Reading,
    what: Annotated[str | None, typer.Argument(metavar="[SOURCE, FILE or ADDRESS]", help="Or choose one.")] = None,
    record: Annotated[Path | None, typer.Option(metavar="FILE.mcap", help="Record a source to this new file.")] = None,
    keys: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Of a server that has keys.")] = None,
    compare: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Beside a file's labels: a detector, human or tracker.")
    ] = None,
    stimulus: Annotated[Path | None, typer.Option(metavar="PICTURE", help="What the screen showed.")] = None,
    regions: Annotated[Path | None, typer.Option(metavar="FILE", help="Regions to draw, as TOML or JSON.")] = None,
    model: Annotated[Path | None, typer.Option(metavar="FILE", help="A grammar over them, to trace with.")] = None,
    trial: Annotated[str | None, typer.Option(metavar="TEXT", help="Trace from each marker that starts so.")] = None,
    theme: ThemeName = None,
    seconds: Annotated[float | None, typer.Option(min=0, max=1e6, help="Close the window after this long.")] = None,
    screenshot: Screenshot = None,
) -> None:
    """Watch a tracker, a file or a running server in a window."""
    from rtgaze.dashboard import app

    app.check_picture(screenshot)
    if model and not regions:
        raise UsageError("a model names regions; add --regions FILE")
    app.start(theme)
    from rtgaze.dashboard.backdrop import read_stimulus
    from rtgaze.dashboard.recordings import FileFeed
    from rtgaze.dashboard.state import Scenery

    options = setup.options | reading | {name: value for name, value in (("record", record), ("keys", keys)) if value}
    feed = app.open_feed(what, setup.screen, options) if what else app.choose(setup.screen, options, theme)
    if feed is None:
        return
    with closing(feed):
        for name in compare or ():
            if not isinstance(feed, FileFeed):
                raise UsageError("only a file's labels can be compared; record the stream, and view the recording")
            feed.compare(name)
        scenery = Scenery(read_stimulus(stimulus, feed.screen) if stimulus else None, trial=trial)
        if regions:
            from rtgaze import tracing

            scenery.regions = tracing.read_regions(regions, feed.screen)
            scenery.tracer = tracing.Tracer(tracing.Grammar.read(model), scenery.regions) if model else None
        app.run(feed, scenery, theme, seconds, screenshot)
