"""Rows of the manual's table of speeds. Each benchmark prints its own."""


def row(job: str, result: str, beside: str = "") -> None:
    print(f"| {job} | {result} | {beside} |", flush=True)


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def against(peer: str, theirs: float, ours: float) -> str:
    return f"{theirs / ours:.{0 if theirs > 10 * ours else 1}f}× as fast as {peer}"
