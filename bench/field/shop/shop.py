"""A shop whose services are up: edits to its files, and runs of its checks."""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from http.client import HTTPException
from pathlib import Path
from typing import TypeVar
from urllib.request import ProxyHandler, build_opener

from field.cli import Cli
from field.shop.project import Framework, create
from field.shop.routes import CART, CHECK_NAMES
from field.trial import Wrong, expect_equal

Found = TypeVar("Found")
WAIT_SECONDS = 30
RUN_SECONDS = 600


@dataclass(frozen=True)
class Edit:
    file: str
    old: str
    """Text that the file has exactly once."""
    new: str


@dataclass
class Run:
    ran: set[str]
    failed: set[str]
    skipped: set[str]
    """What `--changed` says that it left out."""
    seconds: float


class Shop:
    def __init__(self, framework: Framework, root: Path, cli: Cli) -> None:
        self.framework, self.root, self.cli = framework, root, cli
        self.records = root / ".firn/coverage.json"

    def firn(self, *words: str) -> str:
        """The output of a command that must succeed."""
        reply = self.cli.call(*words)
        if not reply.ok:
            raise Wrong(f"firn {words[0]} failed: {reply.text}")
        return reply.text

    def open_cart(self) -> None:
        self.firn("open", "/cart")
        self.firn("wait", "30", "--text", CART.product_names[0])

    def close_page(self) -> None:
        """An open page would reload at each edit."""
        self.firn("open", "about:blank")

    def run(self, *flags: str) -> Run:
        began = time.monotonic()
        reply = self.cli.call("run", "--json", *flags, seconds=RUN_SECONDS)
        seconds = time.monotonic() - began
        line = re.search(r'(?m)^\{"ok":.*', reply.text)
        answer = json.loads(line[0]) if line else {}
        if not reply.ok and answer.get("error", {}).get("code") != "TEST_FAILED":
            raise Wrong(f"the run did not reach its checks: {reply.text[:500]}")
        run = answer["data"] if reply.ok else answer["error"]["details"]["run"]
        failed = {test["name"] for test in run["tests"] if test["status"] != "passed"}
        if reply.ok == bool(failed):
            raise Wrong(f"the run's exit status does not fit its {len(failed)} failed checks")
        skipped = set(run["changed"]["skipped"]) if "--changed" in flags else set()
        return Run({test["name"] for test in run["tests"]}, failed, skipped, seconds)

    def run_changed(self) -> Run:
        run = self.run("--changed")
        expect_equal("checks run or skipped", sorted([*run.ran, *run.skipped]), sorted(CHECK_NAMES))
        return run

    @cached_property
    def first_run(self) -> tuple[Run, bytes]:
        """The run that records all checks as passed, and its records."""
        self.records.unlink(missing_ok=True)
        run = self.run_changed()
        expect_equal("checks that the first run skipped", sorted(run.skipped), [])
        expect_equal("checks that failed before any edit", sorted(run.failed), [])
        return run, self.records.read_bytes()

    def reset_records(self) -> None:
        """Goes back to the state in which all checks have passed. No edit may be in place."""
        self.records.write_bytes(self.first_run[1])

    def place(self, file: str, text: str) -> str:
        """`FILE:LINE` of a text that the file has exactly once."""
        before, *after = (self.root / file).read_text(encoding="utf-8").split(text)
        if len(after) != 1:
            raise ValueError(f"{file} has {text!r} {len(after)} times")
        line = before.count("\n") + 1
        return f"{file}:{line}"

    @contextmanager
    def edited(self, edit: Edit) -> Iterator[str]:
        """Gives the edit's `FILE:LINE`, and undoes the edit afterwards."""
        place, original = self.place(edit.file, edit.old), (self.root / edit.file).read_text(encoding="utf-8")
        try:
            self.save(edit.file, original.replace(edit.old, edit.new))
            yield place
        finally:
            self.save(edit.file, original)

    def save(self, file: str, text: str) -> None:
        """Writes a file, and waits until each service that reads it has noticed."""
        probes = []
        if not file.startswith("src/"):
            # It answers with its process id, which a restart changes.
            probes.append(f"{self.urls['api']}/api/health")
        if not file.startswith("api/"):
            # Vite keeps this answer, like all that it made from the file, until its watcher reports a change.
            probes.append(f"{self.urls['web']}/{file}?import&raw")
        before = {url: next_answer(url, None) for url in probes}
        path = self.root / file
        # Vite's watcher drops a change that comes within 50 ms of the last one to that file.
        time.sleep(max(0, path.stat().st_mtime + 0.2 - time.time()))
        # Without truncation first, no watcher reads an empty file.
        with path.open("r+", encoding="utf-8") as output:
            output.write(text)
            output.truncate()
        for url, answer in before.items():
            next_answer(url, answer)

    @cached_property
    def urls(self) -> dict[str, str]:
        return {service: self.logged_url(service) for service in ("api", "web")}

    def logged_url(self, service: str) -> str:
        def find() -> re.Match[str] | None:
            return re.search(
                r"http://127\.0\.0\.1:\d+", re.sub(r"\x1b\[[\d;]*m", "", self.firn("logs", service))
            )

        return wait_for(find, f"the address of {service} in its log")[0]


@contextmanager
def running_shop(framework: Framework, installed: Path, cli: Cli) -> Iterator[Shop]:
    cli.cwd = cli.home / "shop"
    create(framework, installed, cli.cwd)
    try:
        shop = Shop(framework, cli.cwd, cli)
        shop.firn("up")
        # The first page fills Vite's cache of dependencies, so that no check waits for that.
        shop.open_cart()
        shop.close_page()
        yield shop
    finally:
        cli.call("down")
        cli.call("stop")


def next_answer(url: str, last: bytes | None) -> bytes:
    def fetch() -> bytes | None:
        try:
            with build_opener(ProxyHandler({})).open(url, timeout=WAIT_SECONDS) as response:
                body: bytes = response.read()
        except (OSError, HTTPException):
            return None
        return None if body == last else body

    return wait_for(fetch, f"a new answer from {url}")


def wait_for(find: Callable[[], Found | None], what: str) -> Found:
    deadline = time.monotonic() + WAIT_SECONDS
    while (found := find()) is None:
        if time.monotonic() > deadline:
            raise Wrong(f"waited {WAIT_SECONDS} s for {what}")
        time.sleep(0.05)
    return found
