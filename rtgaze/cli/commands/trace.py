from pathlib import Path
from typing import Annotated

import typer

from rtgaze.cli.shared import Reading, Setup
from rtgaze.errors import Error

FORMAT = 1  # of the file that it writes


def command(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="A recording.")],
    setup: Setup,
    reading: Reading,
    models: Annotated[list[Path], typer.Option("--model", metavar="FILE", help="A grammar. Give several to compare.")],
    regions: Annotated[Path, typer.Option(metavar="FILE", help="The regions that it names, as TOML or JSON.")],
    method: Annotated[str, typer.Option(metavar="NAME", help="target, fixation or point.")] = "fixation",
    trial: Annotated[str | None, typer.Option(metavar="TEXT", help="Trace from each marker that starts so.")] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the trace and its pictures go.")] = Path(),
    picture: Annotated[bool, typer.Option(help="Draw each protocol with its best model.")] = True,
) -> None:
    """Align a recording with a process model, and write the trace and its picture."""
    import msgspec

    from rtgaze import files, tracing
    from rtgaze.extras import require
    from rtgaze.tracing.picture import picture as draw

    if picture:
        require("matplotlib", "plots", ", or add --no-picture")
    grammars = {str(model): tracing.Grammar.read(model) for model in models}
    reading, settings = files.split_options(setup.options | reading)
    recording = files.read(path, screen=setup.screen, **reading)
    shapes = tracing.read_regions(regions, recording.screen)
    tracers = {name: tracing.Tracer(model, shapes, method) for name, model in grammars.items()}  # type: ignore[arg-type]
    protocols = tracing.protocols(recording, trial, **settings)

    table = out / f"{path.stem}.trace.json"
    numbers = [f".{index + 1:03}" for index in range(len(protocols))] if len(protocols) > 1 else [""]
    pictures = [out / f"{path.stem}.trace{number}.png" for number in numbers if picture]
    if taken := next(filter(Path.exists, [table, *pictures]), None):
        raise Error(f"{taken} exists, and nothing is overwritten; move it, or choose another --out")
    rows = []
    try:
        out.mkdir(parents=True, exist_ok=True)
        for index, protocol in enumerate(protocols):
            traces = {name: tracer.trace(protocol) for name, tracer in tracers.items()}
            ranked = sorted(traces.items(), key=lambda pair: pair[1].mismatch)
            for name, trace in ranked:
                rows.append({"protocol": index + 1, "model": name, **msgspec.structs.asdict(trace)})
                counts = f"{len(trace.unpredicted)} of {len(trace.fixations)} fixations unpredicted"
                fit = f"mismatch {trace.mismatch:.2f}, {counts}, {len(trace.missed)} missed"
                print(f"{index + 1} {name}: {trace.strategy}; {fit}")
            if picture:
                name, best = ranked[0]
                figure = draw(best, protocol, shapes, f"{path.name}, protocol {index + 1}, {Path(name).name}")
                figure.savefig(pictures[index], dpi=110)
        table.write_bytes(msgspec.json.format(msgspec.json.encode({"format": FORMAT, "traces": rows}), indent=1))
    except OSError as error:
        raise Error(f"cannot write to {out} ({error.strerror}); choose another --out") from None
    print(f"wrote {table}" + (f" and {pictures[0]}" if pictures else "") + (" and on" if pictures[1:] else ""))
