"""Measures firn beside its peers, and prints the tables of docs/performance.md. Run nothing else meanwhile."""

import argparse
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from statistics import median
from typing import TypeVar

import race
import scale
import suite
from tools import TOOLS
from track import Rows, Track, empty_home

Contestant = TypeVar("Contestant")

# The most that firn's figure should be of the best peer's.
TARGETS = {
    "Cold start, ms": 0.7,
    "Open, ms": 0.7,
    "Journey, ms": 0.7,
    **dict.fromkeys(["Snapshot of the form, ms", "Fill, ms", "Click, ms", "Eval, ms", "Screenshot, ms"], 1.0),
    **{f"Snapshot of {page}, ms": 0.25 for page in race.PAGES},
    **{f"Snapshot of {page}, KB": 0.65 for page in race.PAGES},
    "Own memory, MB": 0.15,
    "Shared login, s": 0.4,
    "A fresh context each, s": 0.4,
}


def print_table(head: list[str], rows: Iterable[list[str]]) -> None:
    print(f"\n| {' | '.join(head)} |\n|---|{'--:|' * (len(head) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


def ratio(run: dict[str, Rows], row: str) -> float:
    """A short command is compared over the interface on which the peer is fastest."""
    best = min((name for name in run if not name.startswith("firn")), key=lambda name: run[name][row])
    ours = "firn MCP" if TARGETS.get(row) == 1 and best.endswith("MCP") else "firn"
    return run[ours][row] / run[best][row]


def compare(
    contestants: Mapping[str, Contestant],
    measure: Callable[[Contestant, Track], Rows],
    track: Track,
    runs: int,
) -> None:
    def turn(name: str) -> Rows:
        print(f"measuring {name}", file=sys.stderr)
        return measure(contestants[name], track)

    def cells(row: str) -> list[str]:
        ratios, target = [ratio(run, row) for run in results], TARGETS.get(row)
        verdict = "" if target is None else f"{target:g}" + ("" if median(ratios) <= target else ", missed")
        figures = [figure(median(run[name][row] for run in results)) for name in contestants]
        return [row, *figures, f"{median(ratios):.2f} ({min(ratios):.2f}–{max(ratios):.2f})", verdict]

    results = [{name: turn(name) for name in contestants} for _ in range(runs)]
    print_table(["", *contestants, "firn ÷ best", "Target"], map(cells, results[0]["firn"]))


def grow(track: Track) -> None:
    def cells(name: str) -> list[str]:
        load, *sizes = scale.LOADS[name]
        times, peaks = zip(*(scale.measure(load, size, track) for size in sizes), strict=True)
        growth = times[1] / times[0] / (sizes[1] / sizes[0])
        pairs = [[f"{size:,}" for size in sizes], map(figure, times), map(figure, peaks)]
        return [name, *map(" → ".join, pairs), f"{growth:.2f}"]

    print_table(["", "Size", "Seconds", "Peak memory, MB", "Time ÷ work"], map(cells, scale.LOADS))


def main() -> None:
    parser = argparse.ArgumentParser(prog="cargo xtask bench", description=__doc__)
    parser.add_argument("--only", choices=["race", "suite", "scale"], action="append")
    parser.add_argument(
        "--runs", type=int, choices=range(1, 10), default=3, metavar="N", help="the default is 3"
    )
    parser.add_argument("--firn", type=Path, required=True, help="the binary; the default is a release build")
    args = parser.parse_args()
    with empty_home() as folder:
        track = Track(args.firn.resolve(), folder)
        parts = {
            "race": lambda: compare(TOOLS, race.measure, track, args.runs),
            "suite": lambda: compare(suite.RUNNERS, suite.measure, track, args.runs),
            "scale": lambda: grow(track),
        }
        for part in args.only or parts:
            parts[part]()


if __name__ == "__main__":
    main()
