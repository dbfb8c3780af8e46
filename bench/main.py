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

# Commands so short that starting a process counts. firn is compared over the interface on which the peer is fastest.
SHORT_COMMANDS = {"Snapshot of the form, ms", "Fill, ms", "Click, ms", "Eval, ms", "Screenshot, ms"}


def print_table(head: list[str], rows: Iterable[list[str]]) -> None:
    print(f"\n| {' | '.join(head)} |\n|---|{'--:|' * (len(head) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


def ratio(run: dict[str, Rows], row: str) -> float:
    best = min((name for name in run if not name.startswith("firn")), key=lambda name: run[name][row])
    ours = "firn MCP" if row in SHORT_COMMANDS and best.endswith("MCP") else "firn"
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
        ratios = [ratio(run, row) for run in results]
        figures = [figure(median(run[name][row] for run in results)) for name in contestants]
        return [row, *figures, f"{median(ratios):.2f} ({min(ratios):.2f}–{max(ratios):.2f})"]

    results = [{name: turn(name) for name in contestants} for _ in range(runs)]
    print_table(["", *contestants, "firn ÷ best"], map(cells, results[0]["firn"]))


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
