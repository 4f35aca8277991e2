import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from rtgaze.cli.shared import Setup


def command(
    paths: Annotated[list[Path], typer.Argument(help="Labelled ARFF or npz files, or folders of them; all pooled.")],
    setup: Setup,
    every: Annotated[int, typer.Option(min=1, metavar="N", help="Keep every Nth sample, as a slower tracker.")] = 1,
    noise: Annotated[float, typer.Option(min=0, metavar="DEGREES", help="Add white noise.")] = 0,
    catch_up_is_pursuit: Annotated[
        bool, typer.Option("--catch-up-is-pursuit", help="The coders left catch-up saccades inside pursuit.")
    ] = False,
    json: Annotated[bool, typer.Option("--json", help="As one JSON object.")] = False,
) -> None:
    """Score a detector against people's labels."""
    import msgspec

    from rtgaze import plugins
    from rtgaze.evaluate import degraded, evaluate, load

    recordings = degraded(load(paths, setup.screen), every, noise)
    result = evaluate(recordings, catch_up_is_pursuit=catch_up_is_pursuit, **setup.options)
    if json:
        print(msgspec.json.encode(plugins.plain(dataclasses.asdict(result))).decode())
        return
    print(f"{'':8}{'sample F1':20}{'event F1':27}{'event F1, IoU 0.5'}")
    print(f"{'':8}{'fix   sacc  purs    ' * 2}{'mean   '}{'fix   sacc  purs    '}kappa  oscillation")
    for name, tier in (("settled", result.settled), ("live", result.live)):
        sample, event, iou = (
            " ".join(f"{v:5.3f}" for v in f1) for f1 in (tier.sample_f1, tier.event_f1, tier.event_f1_iou)
        )
        print(
            f"{name:8}{sample}   {event}   {tier.mean_f1:5.3f}  {iou}   {tier.kappa:5.3f}  {tier.oscillation_f1:5.3f}"
        )
    print(
        f"saccade onsets: recall {result.onset_recall:.3f}, mean delay {result.onset_delay_ms:.1f} ms, "
        f"{result.false_alarms_per_minute:.1f} false alarms a minute, over {result.minutes:.1f} minutes"
    )
