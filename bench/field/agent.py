"""The scripted agent. It acts by refs, as the skill teaches, and knows only what firn printed."""

import re
import shlex
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from field.app import App
from field.cli import Cli, Reply
from field.memory import Memory
from field.tally import Tally
from field.target import Target

Found = TypeVar("Found")
RETRIES = 2
WAIT_SECONDS = "15"


class Stuck(Exception):
    """The agent cannot go on."""


class WrongAction(Exception):
    """firn reported a success, and the app did something else."""


@dataclass
class Step:
    command: str
    target: Target
    arguments: tuple[str, ...] = ()
    ref: str = ""

    def words(self) -> list[str]:
        return [self.command, self.ref, *self.arguments]


def click(target: Target, *flags: str) -> Step:
    return Step("click", target, flags)


def fill(target: Target, text: str, *flags: str) -> Step:
    return Step("fill", target, (text, *flags))


def select(target: Target, option: str) -> Step:
    return Step("select", target, (option,))


def check(target: Target) -> Step:
    return Step("check", target)


class Agent:
    def __init__(self, cli: Cli, app: App, tally: Tally) -> None:
        self.cli, self.app, self.tally, self.memory = cli, app, tally, Memory()
        self.last_action = 0
        self.popup_opened = 0
        self.has_folds = False
        """Whether a reply has folded a part of this view, in which the skill says to search."""
        self.used: list[str] = []

    def open(self, path: str) -> None:
        self.send("open", self.app.url + path)
        self.look("snapshot")

    def send(self, *words: str) -> None:
        """An action that has no target."""
        self.tally.actions += 1
        reply = self.act(*words)
        if not reply.ok:
            raise Stuck(reply.text)

    def do(self, *steps: Step) -> None:
        """Several steps go in one batch, so all their targets must be on the page already."""
        for step in steps:
            step.ref = step.ref or self.locate(step.target, self.popup_opened)
        self.tally.actions += len(steps)
        left, refusals = list(steps), 0
        while left:
            lines = [shlex.join(step.words()) for step in left]
            reply = self.act(*(["batch", *lines] if len(left) > 1 else left[0].words()))
            done = len(left) if reply.ok else steps_done(reply)
            if done:
                self.tally.false_refusals += refusals
                self.used += [step.ref for step in left[:done]]
                left, refusals = left[done:], 0
            if not reply.ok:
                refusals += 1
                if refusals > RETRIES:
                    raise Stuck(reply.text)
                self.recover(left, reply, may_follow_advice=refusals == 1)

    def click(self, target: Target, *flags: str) -> None:
        self.do(click(target, *flags))

    def read(self, text: str) -> None:
        self.seek(lambda: self.memory.has_seen(text, self.last_action), text, f"the text {text!r}")

    def tour(self, stops: list[tuple[Target, list[str]]]) -> None:
        """Clicks each target by the ref that it had at the start, until one is refused.

        With each comes an assertion on the URL or the markup. That is the judge's, so the agent never sees it.
        """
        refs = [self.locate(target) for target, _ in stops]
        refusals = self.tally.false_refusals
        for ref, (target, assertion) in zip(refs, stops, strict=True):
            is_trusted = self.tally.false_refusals == refusals
            self.do(Step("click", target, ref=ref if is_trusted else ""))
            if not (verdict := self.cli.call(*assertion)).ok:
                raise WrongAction(f"after a click on {target}: {verdict.text}")

    @contextmanager
    def popup(self) -> Iterator[None]:
        """The last action opened a menu, a dialog or a view. No earlier ref is for that, and none of its refs outlasts it."""
        outer, first = self.popup_opened, len(self.used)
        self.popup_opened = self.last_action
        yield
        self.popup_opened = outer
        self.memory.closed.update(self.used[first:])

    def recover(self, left: list[Step], refusal: Reply, may_follow_advice: bool) -> None:
        refused, advice = left[0], Memory()
        advice.learn(re.split(r"(?m)^(?=[A-Z_]+: )", refusal.text)[-1])
        self.cli.note(f"refused: {refused.command} {refused.target}")
        named = advice.ref(refused.target)
        if may_follow_advice and named and named != refused.ref:
            refused.ref = named
        else:
            refused.ref = self.locate(refused.target, since=self.memory.now())
        for step in left[1:]:
            step.ref = self.memory.ref(step.target, self.last_action) or step.ref

    def locate(self, target: Target, since: int = 0) -> str:
        return self.seek(lambda: self.memory.ref(target, since), target.words(), str(target))

    def seek(self, recall: Callable[[], Found | None], words: str, what: str) -> Found:
        """Looks harder and harder, until memory has the answer."""
        find, wait = ["find", words], ["wait", WAIT_SECONDS, "--text", words]
        first = [find, ["snapshot"]] if self.has_folds else [["snapshot"], find]
        looks = [*first, wait, ["snapshot"], find] if words else [["snapshot"]]
        while not (found := recall()):
            if not looks:
                raise Stuck(f"cannot see {what}")
            self.cli.note(f"looking for {what}")
            self.look(*looks.pop(0))
        return found

    def act(self, *words: str) -> Reply:
        self.last_action = self.memory.now()
        reply = self.call(words, "action")
        self.tally.reply_bytes += reply.size
        return reply

    def look(self, *words: str) -> None:
        self.tally.look_bytes += self.call(words, "look").size

    def call(self, words: tuple[str, ...], purpose: str) -> Reply:
        time.sleep(self.app.pause)
        reply = self.cli.call(*words, purpose=purpose)
        self.tally.calls += 1
        self.memory.learn(reply.text)
        is_same_view = not re.search(r"(?m)^url ", reply.text) and words[0] != "snapshot"
        self.has_folds = (self.has_folds and is_same_view) or bool(re.search(r"(?m)^\+ +folded ", reply.text))
        return reply


def steps_done(refusal: Reply) -> int:
    place = re.search(r"^[A-Z_]+: step (\d+) of", refusal.text, re.MULTILINE)
    return int(place[1]) - 1 if place else 0
