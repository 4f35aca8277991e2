import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from rtgaze.cli.shared import Reading, Setup
from rtgaze.errors import Error, UsageError

NAMES = "fixation, saccade, antisaccade, pursuit (or its parts: step-ramp, sinusoid, lissajous), or viewing."


def command(
    name: Annotated[str, typer.Argument(help=NAMES)],
    source: Annotated[str, typer.Argument(help="A tracker, sim for a simulated observer, or a file to score.")],
    setup: Setup,
    reading: Reading,
    norms: Annotated[Path | None, typer.Option(metavar="FILE", help="From 'rtgaze norms'.")] = None,
    stimulus: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="Such as trials=40.")] = None,
    record: Annotated[Path | None, typer.Option(metavar="FILE.mcap", help="By default, named by the time.")] = None,
    no_record: Annotated[bool, typer.Option("--no-record", help="Store nothing.")] = False,
    publish: Annotated[str | None, typer.Option(metavar="ADDRESS", help="For 'rtgaze view' to watch.")] = None,
    monitor: Annotated[int, typer.Option(metavar="N", help="The one that the tracker watches.")] = 1,
    delay: Annotated[float, typer.Option(min=0, max=0.2, metavar="SECONDS", help="The display's own lag.")] = 0.0,
    no_window: Annotated[bool, typer.Option("--no-window", help="With sim: show nothing, and hurry.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print each score as a JSON object.")] = False,
) -> None:
    """Show an exam, score each trial live and record it; or score a file. It measures, and does not diagnose."""
    from rtgaze import examining
    from rtgaze.cli.scoring import Commentary, follow_viewing, print_json, print_sitting
    from rtgaze.clinic.plan import kinds_of
    from rtgaze.stimulus.running import Showing, run_exam

    hear = print_json if json else Commentary()
    file = Path(source.removeprefix("replay:"))
    is_file = source.startswith("replay:") or (
        source != "sim" and (file.is_file() or (":" not in source and file.suffix))
    )
    if record and no_record:
        raise UsageError("--record and --no-record contradict each other; give one")
    if not (record or no_record or is_file):
        record = Path(time.strftime(f"{'simulated-' * (source == 'sim')}{name}-%Y%m%d-%H%M%S.mcap"))
    if name == "viewing":
        options = setup.options | reading | {"record": record, "publish": publish or "127.0.0.1:5590"}
        follow_viewing(file if is_file else source, norms, setup._replace(options=options), hear)
        return
    kinds_of(name)
    if is_file:
        if stimulus or record or publish:
            raise UsageError("a file is only scored; leave out --stimulus, --record and --publish")
        sitting = examining.score(file, name, norms=norms, screen=setup.screen, **setup.options | reading)
        for message in sitting.trials:
            hear(message)
        finished = True
    else:
        pairs = (each.partition("=") for each in stimulus or ())
        sitting, finished = run_exam(
            name,
            source,
            screen=setup.screen,
            stimulus={key.replace("-", "_"): value for key, _, value in pairs},
            norms=norms,
            record=record,
            publish=publish,
            showing=None if no_window else Showing(monitor, delay),
            hear=hear,
            **setup.options | reading,
        )
    if not json:
        print_sitting(sitting)
    if record:
        print(f"rtgaze: recorded to {record}; next: rtgaze report {record} --out {record.stem}.html", file=sys.stderr)
    if not finished:
        raise Error("the exam was stopped before its end; only the trials that ran are scored")
