"""The rows of a benchmark's table."""

from collections.abc import Callable
from dataclasses import dataclass

HEADER = "| what | ours | beside | ratio | target | met |\n|---|--:|--:|--:|--:|---|"


@dataclass(frozen=True)
class Row:
    what: str
    ours: str
    peer: str = ""
    ratio: float | None = None
    target: str = ""
    met: bool | None = None  # None where there is no target.

    def markdown(self) -> str:
        ratio = "" if self.ratio is None else f"{number(self.ratio)}×"
        met = {None: "", True: "yes", False: "**no**"}[self.met]
        return f"| {self.what} | {self.ours} | {self.peer} | {ratio} | {self.target} | {met} |"


def number(value: float) -> str:
    """Three significant digits."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"


def duration(seconds: float) -> str:
    units = ((1, "s"), (1e-3, "ms"), (1e-6, "µs"))
    size, unit = next((pair for pair in units if seconds >= pair[0]), (1e-9, "ns"))
    return f"{number(seconds / size)} {unit}"


def megabytes(size: float) -> str:
    return f"{number(size / 1e6)} MB"


def rate(per_second: float) -> str:
    return f"{number(per_second)}/s"


def at_least(what: str, ours: str, peer: str, ratio: float, target: float) -> Row:
    return Row(what, ours, peer, ratio, f"≥ {number(target)}×", ratio >= target)


def at_most(what: str, ours: str, floor: str, ratio: float, target: float) -> Row:
    return Row(what, ours, floor, ratio, f"≤ {number(target)}×", ratio <= target)


def faster(what: str, ours: float, peer_name: str, peer: float, target: float) -> Row:
    """Our seconds against a peer's, which should be at least `target` times as many."""
    return at_least(what, duration(ours), f"{peer_name}: {duration(peer)}", peer / ours, target)


def speed_up(what: str, one: float, two: float, target: float = 1.7) -> Row:
    """From the wall-clock seconds on one thread and on two."""
    alone = f"one thread: {duration(one)}"
    return at_least(f"{what} on two threads", duration(two), alone, one / two, target)


def within(what: str, ours: float, floor_name: str, floor: float, target: float) -> Row:
    """Our seconds, which should be at most `target` times a floor's."""
    return at_most(what, duration(ours), f"{floor_name}: {duration(floor)}", ours / floor, target)


def under(what: str, ours: float, limit: float, show: Callable[[float], str]) -> Row:
    return Row(what, show(ours), target=f"≤ {show(limit)}", met=ours <= limit)
