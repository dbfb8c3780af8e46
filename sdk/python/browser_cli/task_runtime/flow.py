"""What every task gets: firn's own flow, with browser-cli's methods added."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from browser_cli.task_runtime import scrolling
from browser_cli.task_runtime.client import BrowserCliTaskClient
from browser_cli.task_runtime.errors import TaskRuntimeError
from browser_cli.task_runtime.models import SnapshotResult
from browser_cli.task_runtime.read import ReadResult
from firn.arguments import StrPath
from firn.flow import Flow as FirnFlow
from firn.flow import FlowContext


class Flow(FirnFlow):
    """Times are in seconds. Where a ref is wanted, one of firn's locators will do too."""

    def __init__(self, *, client: BrowserCliTaskClient | None = None, context: FlowContext) -> None:
        self.client = client or BrowserCliTaskClient()
        super().__init__(browser=self.client.browser, context=context)
        self._snapshot: SnapshotResult | None = None

    def _refusal(self, message: str) -> Exception:
        return TaskRuntimeError(message)

    def command(self, action: str = "", /, **args: Any) -> dict[str, Any]:
        """Run any page command of browser-cli, and return its data."""
        return self.client.command(action, **args)

    def open(self, url: str) -> dict[str, Any]:
        """Load a URL in a new tab, and return its `page_id`, `url` and `title`."""
        return self.client.open(url)

    def search(self, query: str, *, engine: str = "duckduckgo") -> dict[str, Any]:
        return self.client.search(query, engine=engine)

    def read(self, url: str, *, output_mode: str = "html", scroll_bottom: bool = False) -> ReadResult:
        """Get a page's "html" or "snapshot" from a temporary tab."""
        return self.client.read(url, output_mode=output_mode, scroll_bottom=scroll_bottom)

    def close(self) -> dict[str, Any]:
        """Close the current tab."""
        return self.client.close()

    def snapshot(self, *, interactive: bool = False, full_page: bool = True) -> SnapshotResult:
        self._snapshot = self.client.snapshot(interactive=interactive, full_page=full_page)
        return self._snapshot

    def last_snapshot(self) -> SnapshotResult:
        """The last that this flow took, whatever happened since. Without one it takes one."""
        return self._snapshot or self.snapshot()

    def snapshot_find(self, *, role: str, name: str, nth: int = 0, refresh: bool = False) -> str:
        """A ref from the last snapshot, or with `refresh` from a new one."""
        snapshot = self.snapshot() if refresh else self.last_snapshot()
        return snapshot.find_ref(role=role, name=name, nth=nth)

    def html(self) -> str:
        return self.client.html()

    def click(self, ref: str) -> dict[str, Any]:
        return self.client.click(ref)

    def hover(self, ref: str) -> dict[str, Any]:
        return self.client.hover(ref)

    def focus(self, ref: str) -> dict[str, Any]:
        return self.client.focus(ref)

    def check(self, ref: str) -> dict[str, Any]:
        return self.client.check(ref)

    def uncheck(self, ref: str) -> dict[str, Any]:
        return self.client.uncheck(ref)

    def select(self, ref: str, text: str) -> dict[str, Any]:
        return self.client.select(ref, text)

    def fill(self, ref: str, text: str, *, submit: bool = False) -> dict[str, Any]:
        return self.client.fill(ref, text, submit=submit)

    def eval(self, code: str) -> Any:
        return self.client.eval(code)

    def eval_on(self, ref: str, code: str) -> Any:
        return self.client.eval_on(ref, code)

    def wait(self, seconds: float) -> dict[str, Any]:
        return self.client.wait(seconds)

    def wait_text(
        self, text: str, *, timeout: float = 5.0, gone: bool = False, exact: bool = False
    ) -> dict[str, Any]:
        return self.client.wait_text(text, timeout=timeout, gone=gone, exact=exact)

    def verify_text(self, text: str, *, exact: bool = False, timeout: float = 5.0) -> bool:
        return bool(self.client.verify_text(text, exact=exact, timeout=timeout)["passed"])

    def verify_state(self, ref: str, state: str) -> bool:
        return bool(self.client.verify_state(ref, state)["passed"])

    def verify_value(self, ref: str, expected: str) -> bool:
        return bool(self.client.verify_value(ref, expected)["passed"])

    def scroll_until_stable(
        self, *, max_rounds: int = 10, wait_seconds: float = 2.0, confirm_rounds: int = 2
    ) -> dict[str, Any]:
        """Scroll to the end and wait, until the page has not grown for `confirm_rounds` rounds in a row."""
        return scrolling.until_stable(self.client, max_rounds, wait_seconds, confirm_rounds)

    def screenshot(self, relative_path: StrPath, *, full_page: bool = False) -> Path:
        path = self.artifact_path(relative_path)
        self.client.screenshot(str(path), full_page=full_page)
        return path
