"""Write the tables of docs/measures.md from the definitions.

python tools/measures_table.py
"""

from collections.abc import Mapping
from pathlib import Path

from rtgaze.measures.catalogue import FAMILIES, family
from rtgaze.measures.summaries import KINDS
from rtgaze.messages.definitions import Measure, measures_of

PAGE = Path(__file__).parent.parent / "docs" / "measures.md"
MARK = "<!-- The rest of this page is written by tools/measures_table.py. -->\n"


def table(title: str, measures: Mapping[str, Measure]) -> str:
    lines = [f"\n### {title}\n", "| Name | Unit | Formula | Source | Lowest rate, Hz |", "|---|---|---|---|---|"]
    for name, m in measures.items():
        formula = f"{m.formula}. **Curve** over {m.along}" if m.along else m.formula
        lines.append(f"| `{name}` | {m.unit} | {formula} | {m.source} | {m.lowest_rate or 'any'} |")
    return "\n".join(lines) + "\n"


def page() -> str:
    of_events = {kind: measures_of(cls) for kind, cls in KINDS.items()}
    means = {f"{kind}_{name}" for kind, measures in of_events.items() for name in measures}
    tables = [table(f"Fields of `event.{kind}`", measures) for kind, measures in of_events.items()]
    for name in FAMILIES:
        own = {key: entry.measure for key, entry in family(name).items() if key not in means}
        tables.append(table(f"Family `{name}`", own))
    return PAGE.read_text("utf-8").partition(MARK)[0] + MARK + "".join(tables)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8", newline="\n")
