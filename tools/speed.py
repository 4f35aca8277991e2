"""Run the benchmarks on a quiet machine, and write their rows into docs/speed.md.

python tools/speed.py CORPUS [AREA ...]

With areas named, the other rows stay as they are. All of them take about twenty minutes, half of it the soak.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

TOOLS = Path(__file__).parent
PAGE = TOOLS.parent / "docs/speed.md"
FILMS = "{corpus}/validation/hollywood2"

AREAS = {
    "engine": ["bench_engine.py", FILMS],
    "detectors": ["bench_detectors.py", FILMS, "{models}"],
    "triggers": ["bench_triggers.py", FILMS],
    "live": ["bench_live.py"],
    "soak": ["bench_soak.py"],
    "files": ["bench_files.py", "{corpus}/../files"],
    "streaming": ["bench_files.py", "--stream", "1"],
    "measures": ["bench_measures.py", "{corpus}/train/irf"],
    "typing": ["bench_typing.py", FILMS],
    "clinic": ["bench_clinic.py"],
    "dashboard": ["bench_dashboard.py"],
}


def measure(area: str, corpus: Path, models: Path) -> str:
    script, *arguments = (word.format(corpus=corpus, models=models) for word in AREAS[area])
    printed = subprocess.check_output([sys.executable, "-Xutf8", TOOLS / script, *arguments], encoding="utf-8")
    print(printed, end="", flush=True)
    return "".join(line for line in printed.splitlines(keepends=True) if line.startswith("| "))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=", ".join(AREAS))
    parser.add_argument("--models", type=Path, default=Path(), help="a folder of irf.npz and the like")
    arguments = parser.parse_args()
    for area in arguments.areas or AREAS:
        rows, heading = measure(area, arguments.corpus, arguments.models), f"| **{area}** | | |\n"
        before, _, after = PAGE.read_text("utf-8").partition(heading)
        PAGE.write_text(before + heading + rows + re.sub(r"\A(\| [^*].*\n)*", "", after), "utf-8")


if __name__ == "__main__":
    main()
