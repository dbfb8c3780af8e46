"""browser-cli's page commands. The firn binary maps them onto the catalog."""

from __future__ import annotations

from typing import Any

from browser_cli import errors
from browser_cli.task_runtime.models import SnapshotResult
from browser_cli.task_runtime.read import ReadResult
from firn import Browser, FirnError

_CLASSES = {kind.error_code: kind for kind in errors.BrowserCliError.__subclasses__()}
# For what fails before the binary's map is reached, and so has no code of browser-cli's.
_OWN_CODES = {
    "INVALID_INPUT": "INVALID_INPUT",
    "BROWSER_LOST": "DAEMON_NOT_AVAILABLE",
    "DAEMON_UNAVAILABLE": "DAEMON_NOT_AVAILABLE",
    "DAEMON_VERSION_MISMATCH": "DAEMON_NOT_AVAILABLE",
    "SPAWN_FAILED": "DAEMON_NOT_AVAILABLE",
}


def _translated(error: FirnError) -> errors.BrowserCliError:
    details = error.details if isinstance(error.details, dict) else {}
    code = details.get("error_code") or _OWN_CODES.get(error.code, "OPERATION_FAILED")
    return _CLASSES.get(code, errors.OperationFailedError)(error.message, details.get("exit_code"), code)


class BrowserCliTaskClient:
    """Times are in seconds. Where a ref is wanted, one of firn's locators will do too."""

    def __init__(self, *, browser: Browser | None = None) -> None:
        self.browser = browser or Browser()

    def invoke(self, action: str = "", /, **args: Any) -> dict[str, Any]:
        """Run any page command, and return its data."""
        # As a keyword it names the command only if nothing else does: dialog-setup has an `action` of its own.
        action = action or args.pop("action", "")
        try:
            return dict(self.browser.through_binary("browser-cli", {"command": action, "args": args}))
        except FirnError as error:
            raise _translated(error) from error

    def command(self, action: str = "", /, **args: Any) -> dict[str, Any]:
        return self.invoke(action, **args)

    def open(self, url: str) -> dict[str, Any]:
        return dict(self.invoke("open", url=url)["page"])

    def search(self, query: str, *, engine: str = "duckduckgo") -> dict[str, Any]:
        return dict(self.invoke("search", query=query, engine=engine)["page"])

    def read(self, url: str, *, output_mode: str = "html", scroll_bottom: bool = False) -> ReadResult:
        data = self.invoke("read", url=url, output_mode=output_mode, scroll_bottom=scroll_bottom)
        fallback = (data.get("fallback_profile_dir"), data.get("fallback_reason"))
        return ReadResult(data["body"], bool(data.get("used_fallback_profile")), *fallback)

    def snapshot(self, *, interactive: bool = False, full_page: bool = True) -> SnapshotResult:
        data = self.invoke("snapshot", interactive=interactive, full_page=full_page)
        return SnapshotResult.from_payload(data)

    def html(self) -> str:
        return str(self.invoke("html")["html"])

    def click(self, ref: str) -> dict[str, Any]:
        return self.invoke("click", ref=ref)

    def hover(self, ref: str) -> dict[str, Any]:
        return self.invoke("hover", ref=ref)

    def focus(self, ref: str) -> dict[str, Any]:
        return self.invoke("focus", ref=ref)

    def check(self, ref: str) -> dict[str, Any]:
        return self.invoke("check", ref=ref)

    def uncheck(self, ref: str) -> dict[str, Any]:
        return self.invoke("uncheck", ref=ref)

    def select(self, ref: str, text: str) -> dict[str, Any]:
        return self.invoke("select", ref=ref, text=text)

    def fill(self, ref: str, text: str, *, submit: bool = False) -> dict[str, Any]:
        return self.invoke("fill", ref=ref, text=text, submit=submit)

    def wait(self, seconds: float) -> dict[str, Any]:
        return self.invoke("wait", seconds=seconds)

    def wait_text(
        self, text: str, *, timeout: float = 5.0, gone: bool = False, exact: bool = False
    ) -> dict[str, Any]:
        return self.invoke("wait", text=text, seconds=timeout, gone=gone, exact=exact)

    def eval(self, code: str) -> Any:
        return self.invoke("eval", code=code).get("result")

    def eval_on(self, ref: str, code: str) -> Any:
        return self.invoke("eval-on", ref=ref, code=code).get("result")

    def verify_text(self, text: str, *, exact: bool = False, timeout: float = 5.0) -> dict[str, Any]:
        return self.invoke("verify-text", text=text, exact=exact, timeout=timeout)

    def verify_state(self, ref: str, state: str) -> dict[str, Any]:
        return self.invoke("verify-state", ref=ref, state=state)

    def verify_value(self, ref: str, expected: str) -> dict[str, Any]:
        return self.invoke("verify-value", ref=ref, expected=expected)

    def screenshot(self, path: str, *, full_page: bool = False) -> dict[str, Any]:
        return self.invoke("screenshot", path=path, full_page=full_page)

    def close(self) -> dict[str, Any]:
        return self.invoke("close")
