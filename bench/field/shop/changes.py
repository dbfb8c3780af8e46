"""What `run --changed` runs after an edit, and what `repair` makes of a new label."""

import re

from field.shop.mutations import Mutation, route_text
from field.shop.routes import CART, CHECK_NAMES
from field.shop.shop import Edit, Run, Shop
from field.trial import Wrong, expect_equal


def one_route(shop: Shop) -> str:
    shop.reset_records()
    expect_equal("checks that ran without an edit", sorted(shop.run_changed().ran), [])
    with shop.edited(route_text(shop.framework, CART)):
        run = shop.run_changed()
    expect_equal("failed checks", sorted(run.failed), sorted(CART.check_names("lists")))
    figures = f"{describe(run)}; all took {shop.first_run[0].seconds:.1f} s"
    if len(run.ran) * 5 > len(CHECK_NAMES):
        raise Wrong(f"more than a fifth: {figures}")
    return figures


def mutate(shop: Shop, mutation: Mutation) -> tuple[Run, set[str]]:
    """Gives the run with `--changed`, and the checks that fail in a full run.

    The checks are independent, so that run and a plain run of what it skipped make up a full one.
    """
    shop.reset_records()
    with shop.edited(mutation.edit):
        run = shop.run_changed()
        flags = [word for name in sorted(run.skipped) for word in ("--test", name)]
        return run, run.failed | (shop.run(*flags).failed if flags else set())


def judge(mutation: Mutation, run: Run, broken: set[str]) -> None:
    if missed := broken - run.ran:
        raise Wrong(f"--changed skipped {len(missed)} checks that fail, such as {min(missed)}")
    # This catches a check that ran on stale code, or failed for another cause.
    expect_equal("checks that the mutation broke", sorted(broken), sorted(mutation.breaks))


def repair(shop: Shop) -> str:
    check, config = ("--test", "cart-orders"), shop.root / "firn.config.json"
    original = config.read_bytes()
    expect_equal("checks that failed before the edit", sorted(shop.run(*check).failed), [])
    try:
        with shop.edited(Edit(shop.framework.route_file(CART), "Place order", "Place your order")):
            diff = shop.firn("repair", *check)
            if not re.search(r'(?m)^-.*"Place order".*\n(-.*\n)*\+.*"Place your order"', diff):
                raise Wrong(f"the diff does not have the new label: {diff}")
            if config.read_bytes() != original:
                raise Wrong("repair changed the config without --write")
            shop.firn("repair", *check, "--write")
            expect_equal("checks that failed after the repair", sorted(shop.run(*check).failed), [])
    finally:
        config.write_bytes(original)
    return "the check passes with the new label"


def describe(run: Run) -> str:
    return f"ran {len(run.ran)} of {len(CHECK_NAMES)} checks in {run.seconds:.1f} s"
