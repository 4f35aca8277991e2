"""A lab's own controls on one Lissajous figure, and the outlier score against them."""

import math
from collections.abc import Sequence
from importlib import metadata
from typing import Annotated, Literal

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from rtgaze.clinic.cues import Figure, Finite
from rtgaze.errors import Error
from rtgaze.extras import require
from rtgaze.geometry import Floats
from rtgaze.plugins import Positive

FORMAT = 1
FEATURES = "mean_temporal", "sd_temporal", "sd_spatial"
THRESHOLD = math.sqrt(10)
FEWEST_CONTROLS = 12  # a control's score on its own fit is at most (n − 1) / √n, which passes √10 only from here on
FLATTEST = 1e-6  # an eigenvalue below this is no variation at all

Triple = tuple[Finite, Finite, Finite]


class Norms(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Features are z-scored by `mean` and `sd`, and turned by `components`, whose variances are `eigenvalues`."""

    kind: Literal["pursuit norms"]
    format: int
    version: str  # of the rtgaze that fitted them
    simulated: bool  # whether any control was no person
    figure: Figure
    controls: Annotated[int, msgspec.Meta(ge=FEWEST_CONTROLS)]
    features: tuple[Literal["mean_temporal"], Literal["sd_temporal"], Literal["sd_spatial"]]
    mean: Triple
    sd: tuple[Positive, Positive, Positive]
    components: tuple[Triple, Triple, Triple]
    eigenvalues: tuple[Positive, Positive, Positive]
    scores: tuple[Finite, ...]  # the controls' own, sorted, so that no row is a person's

    def score(self, features: ArrayLike) -> Floats:
        """The Mahalanobis distance of one row of features, or of each of many."""
        turned = (np.asarray(features, float) - self.mean) / self.sd @ np.transpose(self.components)
        return np.asarray(np.sqrt((turned**2 / self.eigenvalues).sum(axis=-1)))

    def misfit(self, figure: Figure | None) -> str:
        """Why these norms say nothing of that figure; empty if they do."""
        if figure and self.figure.matches(figure):
            return ""
        return f"the norms are for another stimulus ({self.figure}), not this one ({figure or 'no Lissajous figure'})"

    def expected_outliers(self) -> float:
        """The share of new controls who pass the threshold, if features are Gaussian. It is Hotelling's T²."""
        from scipy import stats

        n, k = self.controls, len(FEATURES)
        return float(stats.f.sf(THRESHOLD**2 * n * (n - k) / (k * (n - 1) * (n + 1)), k, n - k))


def fit_norms(features: Sequence[ArrayLike] | Floats, figure: Figure, simulated: bool = False) -> Norms:
    """From a row of `FEATURES` for each control."""
    rows = np.asarray(features, float).reshape(-1, len(FEATURES))
    if len(rows) < FEWEST_CONTROLS:
        raise Error(f"{len(rows)} usable controls are too few for norms; record at least {FEWEST_CONTROLS}, better 40")
    if not np.isfinite(rows).all():
        raise Error("some controls lack a feature; leave those out")
    if len(np.unique(rows, axis=0)) < len(rows):
        raise Error("two controls have the very same features; give each person's recording once")
    mean, sd = rows.mean(axis=0), rows.std(axis=0, ddof=1)
    pca = require("sklearn.decomposition", "clinic").PCA(svd_solver="full").fit((rows - mean) / np.maximum(sd, 1e-12))
    if pca.explained_variance_.min() < FLATTEST:
        raise Error("the controls' features do not vary in all three directions; add other controls")
    fitted = {"mean": mean, "sd": sd, "components": pca.components_, "eigenvalues": pca.explained_variance_}
    head = {"kind": "pursuit norms", "format": FORMAT, "version": metadata.version("rtgaze"), "simulated": simulated}
    fields = head | {"figure": figure, "controls": len(rows), "features": FEATURES, "scores": ()}
    norms = msgspec.convert(fields | {name: value.tolist() for name, value in fitted.items()}, Norms)
    return msgspec.structs.replace(norms, scores=tuple(np.sort(norms.score(rows)).round(3).tolist()))
