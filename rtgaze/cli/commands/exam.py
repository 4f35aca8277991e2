import re
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

import rtgaze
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
    from rtgaze.cli.exam_scores import Commentary, print_json, print_sitting
    from rtgaze.clinic.plan import kinds_of
    from rtgaze.clinic.stored import check_new

    hear, options, file = print_json if json else Commentary(), setup.options | reading, _file(source)
    if name != "viewing":
        kinds_of(name)
    if record and no_record:
        raise UsageError("--record and --no-record contradict each other; give one")
    if file and (stimulus or record or publish):
        raise UsageError("a file is only scored; leave out --stimulus, --record and --publish")
    if not (record or no_record or file):
        record = Path(time.strftime(f"{'simulated-' * (source == 'sim')}{name}-%Y%m%d-%H%M%S.mcap"))
    if record:
        check_new(record)
    try:
        if name == "viewing":
            live = {} if file else {"record": record, "publish": publish or "127.0.0.1:5590"}
            _viewing(file or source, norms, hear, screen=setup.screen, **options | live)
            return
        if file:
            from rtgaze import examining

            sitting, finished = examining.score(file, name, norms=norms, screen=setup.screen, **options), True
            for message in sitting.trials:
                hear(message)
        else:
            from rtgaze.stimulus.running import Showing, run_exam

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
                **options,
            )
        if not json:
            print_sitting(sitting)
    finally:
        if record and record.exists():  # after a failure too: nothing is stored without a word
            report = f"rtgaze report {record} --out {record.with_suffix('.html')}"
            print(f"rtgaze: recorded to {record}; next: {report}", file=sys.stderr)
    if not finished:
        raise Error("the exam was stopped before its end; only the trials that ran are scored")


def _file(source: str) -> Path | None:
    """None for a tracker, whose name is a word and perhaps an address. One letter is a drive."""
    is_tracker = re.fullmatch(r"[\w-]+|(?!replay:)[\w.-]{2,}:.*", source)
    return (
        None if source == "sim" or (is_tracker and not Path(source).is_file()) else Path(source.removeprefix("replay:"))
    )


def _viewing(source: str | Path, norms: Path | None, hear: Callable[[Any], None], **options: Any) -> None:
    """The lab's own player shows the clips, and marks each."""
    from rtgaze import screening
    from rtgaze.clinic.viewing.controls import PRIORITY

    controls = screening.viewing_controls(norms)
    if isinstance(source, Path):
        last = screening.judge_viewing(source, controls, **options)
    else:
        options["followers"] = {**options.get("followers", {}), PRIORITY: {"controls": controls}}
        with rtgaze.open(source, **options) as session, suppress(KeyboardInterrupt):
            print(f"rtgaze: mark each clip as 'clip NAME' on {session.address}; Ctrl-C stops", file=sys.stderr)
            while message := session.wait("priority"):
                hear(message)
        last = [message for message in session.poll() if message.topic == "priority"]
    for message in last:
        hear(message)
