"""browser-cli's exceptions, with its error and exit codes."""

from __future__ import annotations


class BrowserCliError(Exception):
    """Each subclass gives its own defaults for the message and the codes."""

    message = "browser-cli failed"
    exit_code = 1
    error_code = "INTERNAL_ERROR"

    def __init__(
        self, message: str | None = None, exit_code: int | None = None, error_code: str | None = None
    ) -> None:
        self.message = message or self.message
        self.exit_code = self.exit_code if exit_code is None else exit_code
        self.error_code = error_code or self.error_code
        super().__init__(self.message)


class InvalidInputError(BrowserCliError):
    message = "the input is invalid"
    exit_code = 2
    error_code = "INVALID_INPUT"


class EmptyContentError(BrowserCliError):
    message = "the page has no content"
    exit_code = 66
    error_code = "EMPTY_CONTENT"


class BrowserUnavailableError(BrowserCliError):
    message = "there is no browser to use"
    exit_code = 69
    error_code = "BROWSER_UNAVAILABLE"


class ProfileUnavailableError(BrowserCliError):
    message = "the profile cannot be used"
    exit_code = 73
    error_code = "PROFILE_UNAVAILABLE"


class TemporaryReadError(BrowserCliError):
    message = "the page could not be read this time"
    exit_code = 75
    error_code = "TEMPORARY_FAILURE"


class OperationFailedError(BrowserCliError):
    message = "the command failed"
    exit_code = 75
    error_code = "OPERATION_FAILED"


class DaemonNotAvailableError(BrowserCliError):
    message = "the daemon cannot be reached"
    exit_code = 75
    error_code = "DAEMON_NOT_AVAILABLE"


class NoActiveTabError(BrowserCliError):
    message = "you have no current tab"
    exit_code = 75
    error_code = "NO_ACTIVE_TAB"


class NoVisibleTabsError(BrowserCliError):
    message = "you have no tabs"
    exit_code = 75
    error_code = "NO_VISIBLE_TABS"


class BusyTabError(BrowserCliError):
    message = "another command holds the tab"
    exit_code = 75
    error_code = "AGENT_ACTIVE_TAB_BUSY"


class TabNotFoundError(BrowserCliError):
    message = "you have no such tab"
    exit_code = 75
    error_code = "TAB_NOT_FOUND"


class NoSnapshotContextError(BrowserCliError):
    message = "the tab has had no snapshot"
    exit_code = 75
    error_code = "NO_SNAPSHOT_CONTEXT"


class RefNotFoundError(BrowserCliError):
    message = "the last snapshot has no such ref"
    exit_code = 75
    error_code = "REF_NOT_FOUND"


class StaleSnapshotError(BrowserCliError):
    message = "the ref's element is gone"
    exit_code = 75
    error_code = "STALE_SNAPSHOT"


class AmbiguousRefError(BrowserCliError):
    message = "several elements match the ref"
    exit_code = 75
    error_code = "AMBIGUOUS_REF"


# A flow never raises the rest. They are here for tasks that import them.


class ChromeExecutableNotFoundError(BrowserUnavailableError):
    message = "no Chrome is installed"
    error_code = "CHROME_EXECUTABLE_NOT_FOUND"


class HeadlessRuntimeUnavailableError(BrowserUnavailableError):
    message = "there is no headless browser"
    error_code = "HEADLESS_RUNTIME_UNAVAILABLE"


class WorkspaceBindingLostError(OperationFailedError):
    message = "the extension's window is gone"
    error_code = "WORKSPACE_BINDING_LOST"


class ExtensionUnavailableError(OperationFailedError):
    message = "no extension has connected"
    error_code = "EXTENSION_UNAVAILABLE"


class ExtensionCapabilityIncompleteError(OperationFailedError):
    message = "the extension lacks a command"
    error_code = "EXTENSION_CAPABILITY_INCOMPLETE"


class ExtensionPortInUseError(OperationFailedError):
    message = "the port for the extension is taken"
    error_code = "EXTENSION_PORT_IN_USE"


class AutomationRunTimeoutError(OperationFailedError):
    message = "the run's time ran out"
    error_code = "AUTOMATION_RUN_TIMEOUT"


class AutomationInvalidError(BrowserCliError):
    message = "the automation is faulty"
    exit_code = 2
    error_code = "AUTOMATION_INVALID"


class AutomationServiceNotAvailableError(BrowserCliError):
    message = "the automation service cannot be reached"
    exit_code = 75
    error_code = "AUTOMATION_SERVICE_NOT_AVAILABLE"


class AutomationServiceError(BrowserCliError):
    message = "the automation service refused the request"

    def __init__(self, payload: dict[str, str]) -> None:
        code = payload.get("error_code")
        is_usage = code in (InvalidInputError.error_code, AutomationInvalidError.error_code)
        super().__init__(payload.get("error_message"), 2 if is_usage else 75, code)
        self.payload = payload
