"""Takes the chosen parts of the trial on one shop, and prints a row for each case."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from field.shop import changes, mutations, tracing
from field.shop.routes import CHECK_NAMES
from field.shop.shop import Run, Shop
from field.trial import Wrong

CASES = {"tracing": tracing.CASES, "one-route": [changes.one_route], "repair": [changes.repair]}
NAMES = [*CASES, "mutations"]


@dataclass
class Outcome:
    figures: str = "–"
    seconds: float = 0
    is_right: bool = False
    changed_run: Run | None = None
    """Only a mutation has this and `broken`, the number of checks that fail in a full run."""
    broken: int = 0


def take(shop: Shop, parts: list[str], how_many: int, seed: int) -> dict[str, Outcome]:
    rows: dict[str, Outcome] = {}

    @contextmanager
    def row(name: str) -> Iterator[Outcome]:
        print(f"  {name}", file=sys.stderr)
        shop.cli.note(name)
        outcome = rows[f"{shop.framework.name}: {name}"] = Outcome()
        began = time.monotonic()
        try:
            yield outcome
            outcome.is_right = True
        except Wrong as cause:
            shop.cli.note(f"failed: {cause}")
            print(f"    failed: {cause}", file=sys.stderr)
        outcome.seconds = time.monotonic() - began

    for part in parts:
        for case in CASES.get(part, []):
            with row(case.__name__.replace("_", " ")) as outcome:
                outcome.figures = case(shop)
            if part == "tracing":
                shop.close_page()
    if "mutations" in parts:
        for number, mutation in enumerate(mutations.choose(shop.framework, how_many, seed), 1):
            with row(f"mutation {number}, {mutation.kind}, {mutation.edit.file}") as outcome:
                run, broken = changes.mutate(shop, mutation)
                outcome.changed_run, outcome.broken = run, len(broken)
                outcome.figures = f"{changes.describe(run)}; a full run fails {len(broken)}"
                changes.judge(mutation, run, broken)
    return rows


def print_outcomes(rows: dict[str, Outcome]) -> None:
    print("\n| Case | Result | Seconds | Verdict |\n|---|---|--:|---|")
    for name, one in rows.items():
        print(f"| {name} | {one.figures} | {one.seconds:.1f} | {'right' if one.is_right else 'WRONG'} |")
    if runs := [(one.changed_run, one.broken) for one in rows.values() if one.changed_run]:
        breaking = [(run, broken) for run, broken in runs if broken]
        print(
            f"\nOf {len(runs)} mutations, {len(breaking)} broke the full run."
            f" --changed failed for {sum(bool(run.failed) for run, _ in breaking)} of those,"
            f" and skipped {sum(broken - len(run.failed) for run, broken in breaking)} failing checks."
            f" It ran {sum(len(run.ran) for run, _ in runs)} of {len(runs) * len(CHECK_NAMES)} checks,"
            f" in {sum(run.seconds for run, _ in runs):.0f} s.",
            flush=True,
        )
