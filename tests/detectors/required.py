"""What some detectors cannot start without. The models are written by rule, so no fitting library is needed."""

import numpy as np

from rtgaze.detectors.parts.models import save_model


def stump(feature, threshold):
    """One tree: a saccade above the threshold, and otherwise a fixation."""
    return {
        "roots": [0],
        "feature": [feature, 0, 0],
        "threshold": [threshold, 0, 0],
        "children": [[1, 2], [1, 1], [2, 2]],
        "votes": [[0, 0, 0, 0], [1, 0, 0, 0], [0, 1, 0, 0]],
    }


def speed_network():
    """A saccade where the first block's columns on both sides of the middle see speed."""
    from rtgaze.detectors.icnn import CHANNELS, SHAPES

    layers = {name: np.zeros(shape, np.float32) for name, shape in SHAPES.items()}
    layers["block0"][[4 * 3 + 2, 5 * 3 + 2], 0] = 1
    layers["dense"][[0, CHANNELS[1]], 0] = 1
    layers["output"][0, 1], layers["output"][-1] = 3, (9, 0, -9, -9)
    return layers


MODELS = {"irf": lambda: stump(2, 50), "ihov": lambda: stump(72, 0.6), "icnn": speed_network}


def required_options(name, tmp_path_factory):
    if name == "iroi":
        return {"regions": [{"shape": "circle", "name": str(x), "x": x, "y": 0, "radius": 0.3} for x in (0, 10)]}
    if name not in MODELS:
        return {}
    path = tmp_path_factory.mktemp(name) / "model.npz"
    save_model(path, name, MODELS[name]())
    return {"model": str(path)}
