"""Train the default detector.

python tools/train_net.py CORPUS/train [--out FILE] [--without SET]
"""

import argparse
import logging
from pathlib import Path
from typing import Any

from rtgaze.detectors.net.model import SHIPPED
from rtgaze.evaluate import load
from rtgaze.training.net import train
from rtgaze.training.net_lessons import Course

STEPS = 7000

SETS: dict[str, dict[str, Any]] = {
    "hollywood2": {"share": 0.14, "doubt": 0.9, "disguise": 0.5},
    "gazecom": {"share": 0.58, "doubt": 0.15, "disguise": 0.06, "bend": 0.25},
    "lund2013": {"share": 0.16, "last_share": 0.04, "doubt": 0.1, "disguise": 0.1},
    "hmr": {"share": 0.08, "doubt": 0.3, "disguise": 0.3, "loose": True},
    "irf": {"share": 0.08, "disguise": 0.25},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a folder that holds a folder for each set")
    parser.add_argument("--out", type=Path, default=SHIPPED)
    parser.add_argument("--without", nargs="+", default=[], choices=SETS, help="sets to leave out")
    parser.add_argument("--seed", type=int, default=3)
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--device", default="cpu", help="torch's name for it")
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    courses = [
        Course(list(load([arguments.corpus / name])), **mix)
        for name, mix in SETS.items()
        if name not in arguments.without
    ]
    train(courses, arguments.out, arguments.seed, arguments.steps, arguments.device)


if __name__ == "__main__":
    main()
