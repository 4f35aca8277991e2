from pathlib import Path
from typing import Annotated

import typer

from rtgaze.cli.shared import Reading, Setup


def command(
    paths: Annotated[list[Path], typer.Argument(help="The controls' recordings, or their folder.")],
    setup: Setup,
    reading: Reading,
    out: Annotated[Path, typer.Option(metavar="FILE.json", help="A new file for the norms.")],
    exam: Annotated[
        str | None, typer.Option(metavar="NAME", help="lissajous for files with target columns, or viewing.")
    ] = None,
) -> None:
    """Fit norms to your lab's own controls: for the pursuit outlier score, or for viewing priority."""
    from rtgaze import examining, screening
    from rtgaze.cli.exam_scores import print_exclusions
    from rtgaze.clinic.stored import check_new, write_norms
    from rtgaze.clinic.viewing.controls import store_controls
    from rtgaze.extras import require

    check_new(out)
    found, options = screening.members(paths), setup.options | reading
    screening.check_only_controls(found)
    if exam == "viewing":
        viewings, excluded = screening.read_viewings(found, "controls", setup.screen, **options)
        print_exclusions(excluded)
        write_norms(out, controls := store_controls(viewings))
        print(f"Stored the fixations of {controls.controls} controls on {len(controls.clips)} clips in {out}.")
        return
    require("sklearn.decomposition", "clinic")  # before the work, not after it
    sittings = {str(each.path): examining.score(each.path, exam, screen=setup.screen, **options) for each in found}
    print_exclusions({name: each.why_no_features for name, each in sittings.items() if each.why_no_features})
    write_norms(out, norms := examining.fit(sittings))
    print(f"Fitted {norms.controls} {'SIMULATED ' * norms.simulated}controls on the figure {norms.figure}, into {out}.")
    print(f"By chance alone, {norms.expected_outliers():.0%} of new controls will pass the threshold of 3.16.")
