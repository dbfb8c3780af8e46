"""What all contestants share: the programs, the browser, and how time and memory are read."""

import ctypes
import json
import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from fixture import Site

PEERS = Path(__file__).resolve().parent / "node_modules"
PR_SET_CHILD_SUBREAPER = 36
BROWSER_PROCESSES = {"chromium", "chrome", "chrome_crashpad", "chrome-sandbox", "msedge"}
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--no-pings",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.*",
]

Rows = dict[str, float]


class Track:
    def __init__(self, firn: Path, folder: Path) -> None:
        self.firn, self.site, self.browser = str(firn), Site(), folder / "chromium"
        flags = QUIET + (["--no-sandbox"] if os.getuid() == 0 else [])
        self.browser.write_text(f'#!/bin/sh\nexec {shlex.join([installed_browser(firn), *flags])} "$@"\n')
        self.browser.chmod(0o755)
        # Daemons stay our descendants, so that their memory is counted.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def environment(self, home: Path) -> dict[str, str]:
        homes = ["HOME", "TMPDIR", "XDG_RUNTIME_DIR"]
        browsers = ["FIRN_BROWSER", "AGENT_BROWSER_EXECUTABLE_PATH", "PLAYWRIGHT_MCP_EXECUTABLE_PATH"]
        return {
            **os.environ,
            **dict.fromkeys(homes, str(home)),
            **dict.fromkeys(browsers, str(self.browser)),
            "CI": "1",
            "FIRN_HOME": str(home / "firn"),
            "PLAYWRIGHT_MCP_BROWSER": "chromium",
            "PLAYWRIGHT_MCP_HEADLESS": "true",
            "CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS": "1",
            "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS": "1",
        }


def installed_browser(firn: Path) -> str:
    paths = json.loads(subprocess.check_output([firn, "paths", "--json"]))["data"]
    # Debian's launcher is a script that adds flags of its own.
    behind = Path("/usr/lib/chromium/chromium")
    return str(behind if paths["browser"] == "/usr/bin/chromium" and behind.is_file() else paths["browser"])


@contextmanager
def empty_home() -> Iterator[Path]:
    # A short name, since the sockets in it have a limit.
    with tempfile.TemporaryDirectory(prefix="r", ignore_cleanup_errors=True) as home:
        yield Path(home)


def milliseconds(job: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    job(*arguments)
    return (time.perf_counter() - began) * 1000


def descendants(pid: int) -> Iterator[int]:
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, listing.read_text().split()):
            yield child
            yield from descendants(child)


def own_memory_mb(commands: Collection[str] = ()) -> float:
    """Resident memory of the tool's own processes, or of those that run these commands. The browser is left out."""
    total = 0
    try:
        for pid in descendants(os.getpid()):
            status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
            words = Path(f"/proc/{pid}/cmdline").read_text().split("\0")
            is_wanted = not commands or any(word in commands for word in words[1:2])
            if is_wanted and status["Name"].strip() not in BROWSER_PROCESSES:
                total += int(status.get("VmRSS", "0").split()[0])
    except (FileNotFoundError, ProcessLookupError):
        return own_memory_mb(commands)  # One ended while we counted.
    return total / 1024
