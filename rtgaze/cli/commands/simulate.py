import sys
from pathlib import Path
from typing import Annotated

import typer

import rtgaze
from rtgaze.cli.commands.serve import serve
from rtgaze.cli.shared import Setup

SCREEN = (1920, 1080), (531, 299), 600  # of the simulated device, unless the file or the flags give one


def command(
    device: Annotated[str, typer.Argument(help="lsl, eyelink, tobii, pupil, neon or gazepoint.")],
    setup: Setup,
    file: Annotated[Path | None, typer.Argument(help="A recording to play; otherwise simulated gaze.")] = None,
    form: Annotated[str | None, typer.Option(metavar="NAME", help="Which relay, payload or mapping.")] = None,
    fault: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Make this fault too.")] = None,
    show: Annotated[bool, typer.Option("--list", help="Print the device's forms and faults, and exit.")] = False,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="In place of the device's usual one.")] = None,
    seconds: Annotated[float, typer.Option(min=0.1, max=3600, help="Of simulated gaze.")] = 300,
    rate: Annotated[float, typer.Option(help="Of simulated gaze, in hertz.")] = 250,
    publish: Annotated[str, typer.Option(metavar="ADDRESS", help="For eyelink and tobii.")] = "127.0.0.1:5590",
) -> None:
    """Stand in for a tracker, speaking its protocol. EyeLink and Tobii have none that is open, so they are served."""
    from rtgaze import plugins
    from rtgaze.files import split_options
    from rtgaze.simulate import simulate

    kind = plugins.load("simulator", device, {})
    if show:
        print(f"forms: {', '.join(kind.FORMS)}", *(f"{name}: {text}" for name, text in kind.FAULTS.items()), sep="\n")
        return
    reading, options = split_options(setup.options)
    recording = rtgaze.read(file, screen=setup.screen, **reading) if file else None
    samples = recording.samples if recording else simulate(seconds, rate=rate, binocular=True).samples
    screen = setup.screen or (recording and recording.screen) or rtgaze.Screen(*SCREEN)
    with kind(samples, screen, form, fault or (), kind.PORT if port is None else port) as simulator:
        if not isinstance(simulator.source, str):
            serve(f"a simulated {device}", simulator.source, publish, Setup(screen, options), False, simulator.finished)
            return
        flags = "--screen {:g}x{:g} --size-mm {:g}x{:g}".format(*screen.px, *screen.mm)
        flags += f" --distance-mm {screen.distance_mm:g}"
        flags += "".join(f" --set {name}={value}" for name, value in simulator.options.items())
        source = f'"{simulator.source}"' if " " in simulator.source else simulator.source
        print(f"rtgaze: simulating {device}; it plays once you run: rtgaze serve {source} {flags}", file=sys.stderr)
        while not simulator.finished.wait(0.2):  # in short waits, so that Ctrl-C works on Windows
            pass
        print(f"rtgaze: sent {simulator.sent} samples", file=sys.stderr)
