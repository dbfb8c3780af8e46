"""Takes one journey: drives it, judges it by the app's state, keeps it, and replays it from a fresh state."""

import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from field.agent import Agent, Stuck, WrongAction
from field.app import PASSWORD, App
from field.cli import Cli
from field.tally import Tally

SAVE_SECONDS = 3
WEAK_LOCATOR = re.compile(r"has a weak locator|goes by an id or a position")


@dataclass
class Journey:
    drive: Callable[[Agent], None]
    proof: str
    """Text that the page shows at the end. The kept flow asserts it."""
    changes: Sequence[str] = ()
    """Each of the app's facts that comes, after `+ `, or goes, after `- `. Any other change is wrong."""

    @property
    def name(self) -> str:
        return self.drive.__name__.replace("_", "-")


def shows(selector: str) -> list[str]:
    """The assertion for a stop of a tour that leaves the URL as it is."""
    return ["verify-state", f"css={selector}", "visible", "--any"]


class Attempt:
    def __init__(self, app: App, journey: Journey, cli: Cli) -> None:
        self.app, self.journey, self.cli = app, journey, cli
        self.tally = Tally(journeys=1)

    def take(self, replays: bool) -> Tally:
        try:
            with self.app.fresh():
                self.drive()
                is_kept = replays and self.tally.done and self.keep()
            self.cli.call("stop")
            self.tally.replays = int(replays)
            if is_kept:
                with self.app.fresh():
                    self.replay()
        finally:
            self.cli.call("stop")
        return self.tally

    def drive(self) -> None:
        before = self.app.facts()
        try:
            self.journey.drive(Agent(self.cli, self.app, self.tally))
            if faults := self.faults(before):
                raise WrongAction(faults)
            self.tally.done = 1
        except WrongAction as cause:
            self.tally.wrong_actions = 1
            self.report(f"wrong action: {cause}")
        except Stuck as cause:
            self.report(f"failed: {cause}")
            if unasked := self.changes(before) - Counter(self.journey.changes):
                self.tally.wrong_actions = 1
                self.report(f"wrong action: not asked for {list(unasked)}")

    def keep(self) -> bool:
        for command in [["verify-text", self.journey.proof], ["keep", self.journey.name]]:
            reply = self.cli.call(*command)
            if not reply.ok:
                self.report(f"not kept: {reply.text}")
                return False
        self.tally.weak_locators = len(WEAK_LOCATOR.findall(reply.text))
        return True

    def replay(self) -> None:
        before, config = self.app.facts(), (self.cli.home / "firn.config.json").read_text()
        self.cli.note(f"the kept flow\n{config}")
        self.cli.env.update(dict.fromkeys(re.findall(r'"fromEnv":\s*"(\w+)"', config), PASSWORD))
        reply = self.cli.call("run")
        if not reply.ok:
            self.report(f"replay failed: {reply.text}")
        elif faults := self.faults(before):
            self.tally.wrong_actions += 1
            self.report(f"wrong action in a replay that passed: {faults}")
        else:
            self.tally.replays_passed = 1

    def changes(self, before: list[str]) -> Counter[str]:
        old, new = Counter(before), Counter(self.app.facts())
        return Counter(
            [*(f"- {one}" for one in (old - new).elements()), *(f"+ {one}" for one in (new - old).elements())]
        )

    def faults(self, before: list[str]) -> str:
        """How the app's state differs from what was asked for, once a save that is under way has had its time."""
        wanted, deadline = Counter(self.journey.changes), time.monotonic() + SAVE_SECONDS
        while (changes := self.changes(before)) != wanted:
            if time.monotonic() > deadline:
                return f"missing {list(wanted - changes)}, not asked for {list(changes - wanted)}"
            time.sleep(0.2)
        return ""

    def report(self, text: str) -> None:
        self.cli.note(text.strip())
        print(f"  {text.strip()}", file=sys.stderr)
