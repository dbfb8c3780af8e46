"""Takes scripted journeys through real apps, and prints wrong actions, false refusals and bytes.

Then come trials of extraction and of a flow as a tool, each judged by the app's data.
Last come trials of a developer's loop, on a shop in React, Vue and Svelte.
"""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from track import empty_home

from field.app import App
from field.apps import django_admin, jupyterlab, miniwob, node_red, optuna, wagtail
from field.cli import Cli
from field.install import install
from field.journey import Attempt, Journey
from field.shop import parts
from field.shop.project import FRAMEWORKS, Framework
from field.shop.shop import running_shop
from field.tally import Tally, print_table
from field.trial import Figures, Trial, print_trials
from field.trials import flow_tool, paged_list, virtual_grid

APPS: dict[type[App], list[Journey]] = {
    django_admin.DjangoAdmin: django_admin.JOURNEYS,
    wagtail.Wagtail: wagtail.JOURNEYS,
    jupyterlab.JupyterLab: jupyterlab.JOURNEYS,
    node_red.NodeRed: node_red.JOURNEYS,
    optuna.Optuna: optuna.JOURNEYS,
    miniwob.MiniWob: miniwob.JOURNEYS,
}
TRIALS = [paged_list.TRIAL, virtual_grid.TRIAL, flow_tool.TRIAL]


def names(app: type[App], journey: Journey) -> set[str]:
    return {app.name, journey.name, f"{app.name}-{journey.name}"}


def trial_names(trial: Trial) -> set[str]:
    return {"trials", trial.name}


def shop_names(framework: Framework, part: str) -> set[str]:
    return {"shop", framework.name, part, f"{framework.name}-{part}"}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="cargo xtask field", description=__doc__)
    parser.add_argument("--firn", type=Path, required=True, help="the binary; the default is a release build")
    parser.add_argument(
        "--apps", type=Path, required=True, help="where to install; the default is target/field"
    )
    parser.add_argument(
        "--only",
        action="append",
        metavar="NAME",
        help="an app, a journey, APP-JOURNEY, a trial, or trials; shop, a framework, a part, or FRAMEWORK-PART",
    )
    parser.add_argument("--mutations", type=int, default=10, metavar="N", help="how many for each shop")
    parser.add_argument("--seed", type=int, default=1, help="chooses the shops' mutations")
    parser.add_argument("--no-replay", action="store_true", help="neither keep nor replay the journeys")
    parser.add_argument("--transcripts", type=Path, metavar="DIR", help="write each command and its output")
    args = parser.parse_args()
    known = {name for app in APPS for journey in APPS[app] for name in names(app, journey)}
    known |= {name for trial in TRIALS for name in trial_names(trial)}
    known |= {name for one in FRAMEWORKS for part in parts.NAMES for name in shop_names(one, part)}
    if unknown := set(args.only or []) - known:
        parser.error(f"there is no {min(unknown)}; choose from {', '.join(sorted(known))}")
    return args


@contextmanager
def new_cli(name: str, args: argparse.Namespace) -> Iterator[Cli]:
    print(name, file=sys.stderr)
    with empty_home() as home:
        cli = Cli(args.firn.resolve(), home)
        try:
            yield cli
        finally:
            if args.transcripts:
                args.transcripts.mkdir(parents=True, exist_ok=True)
                (args.transcripts / f"{name}.txt").write_text("\n".join(cli.transcript))


def take(app: App, journey: Journey, args: argparse.Namespace) -> Tally:
    with new_cli(f"{app.name}-{journey.name}", args) as cli:
        return Attempt(app, journey, cli).take(replays=not args.no_replay)


def journeys_pass(scratch: Path, args: argparse.Namespace) -> bool:
    totals: dict[str, Tally] = {}
    for kind, journeys in APPS.items():
        app = kind(args.apps.resolve(), scratch)
        chosen = [one for one in journeys if not args.only or names(kind, one) & set(args.only)]
        if rows := {journey.name: take(app, journey, args) for journey in chosen}:
            print_table(app.name, rows)
            totals[app.name] = sum(rows.values(), Tally())
    if totals:
        print_table("All apps", totals)
    return not any(one.wrong_actions or one.done < one.journeys for one in totals.values())


def trials_pass(scratch: Path, args: argparse.Namespace) -> bool:
    rows: dict[str, Figures] = {}
    for trial in TRIALS:
        if not args.only or trial_names(trial) & set(args.only):
            with new_cli(trial.name, args) as cli:
                rows[trial.name] = trial.take(trial.app(args.apps.resolve(), scratch), cli)
    if rows:
        print_trials(rows)
    return all(one.is_right for one in rows.values())


def shops_pass(args: argparse.Namespace) -> bool:
    rows: dict[str, parts.Outcome] = {}
    for framework in FRAMEWORKS:
        chosen = [one for one in parts.NAMES if not args.only or shop_names(framework, one) & set(args.only)]
        if chosen:
            with (
                new_cli(f"{framework.name}-shop", args) as cli,
                running_shop(framework, args.apps.resolve(), cli) as shop,
            ):
                rows |= parts.take(shop, chosen, args.mutations, args.seed)
    if rows:
        parts.print_outcomes(rows)
    return all(one.is_right for one in rows.values())


def main() -> int:
    args = arguments()
    install(args.apps.resolve())
    with empty_home() as scratch:
        passed = [journeys_pass(scratch, args), trials_pass(scratch, args), shops_pass(args)]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
