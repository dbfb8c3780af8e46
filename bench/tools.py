"""A small adapter for each tool, which drives it as its own manual recommends."""

import json
import platform
import re
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from track import PEERS, Track


class Tool(ABC):
    ref_pattern: str
    last_snapshot = ""
    # The size of all replies so far, as an agent would read them.
    bytes_read = 0

    def __init__(self, track: Track, home: Path) -> None:
        self.track, self.home, self.env = track, home, track.environment(home)

    def look(self) -> str:
        self.last_snapshot = self.snapshot()
        return self.last_snapshot

    def glance(self) -> str:
        """The snapshot that the tool takes by default. Only firn's is not the complete one."""
        return self.look()

    def ref(self, role: str, name: str) -> str:
        line = next(line for line in self.last_snapshot.splitlines() if f'{role} "{name}' in line)
        return str(re.findall(self.ref_pattern, line)[0])

    def start(self, url: str) -> None:
        self.open(url)

    @abstractmethod
    def open(self, url: str) -> str: ...
    @abstractmethod
    def snapshot(self) -> str: ...
    @abstractmethod
    def click(self, ref: str) -> str: ...
    @abstractmethod
    def fill(self, ref: str, text: str) -> str: ...
    @abstractmethod
    def evaluate(self, expression: str) -> str: ...
    @abstractmethod
    def screenshot(self, path: str) -> str: ...
    @abstractmethod
    def stop(self) -> None: ...


class Cli(Tool):
    """A process for each command."""

    @abstractmethod
    def program(self) -> str: ...

    def run(self, *words: str) -> str:
        command = [self.program(), *words]
        done = subprocess.run(
            command, env=self.env, cwd=self.home, text=True, capture_output=True, check=False
        )
        if done.returncode:
            raise RuntimeError(f"{words[0]}: {done.stderr or done.stdout}"[:400])
        self.bytes_read += len(done.stdout.encode())
        return done.stdout

    def open(self, url: str) -> str:
        return self.run("open", url)

    def click(self, ref: str) -> str:
        return self.run("click", ref)

    def fill(self, ref: str, text: str) -> str:
        return self.run("fill", ref, text)

    def evaluate(self, expression: str) -> str:
        return self.run("eval", expression)

    def screenshot(self, path: str) -> str:
        return self.run("screenshot", path)


class Firn(Cli):
    ref_pattern = r"@e\d+"

    def program(self) -> str:
        return self.track.firn

    def snapshot(self) -> str:
        return self.run("snapshot", "--all")

    def glance(self) -> str:
        self.last_snapshot = self.run("snapshot")
        return self.last_snapshot

    def stop(self) -> None:
        self.run("stop")


class AgentBrowser(Cli):
    ref_pattern = r"ref=(e\d+)"
    binary = (
        PEERS
        / f"agent-browser/bin/agent-browser-linux-{'x64' if platform.machine() == 'x86_64' else 'arm64'}"
    )

    def __init__(self, track: Track, home: Path) -> None:
        super().__init__(track, home)
        # Its install script, which would do this, is not run.
        self.binary.chmod(0o755)

    def program(self) -> str:
        return str(self.binary)

    def ref(self, role: str, name: str) -> str:
        return "@" + super().ref(role, name)

    def snapshot(self) -> str:
        return self.run("snapshot")

    def stop(self) -> None:
        self.run("close")


class Mcp(Tool):
    """One server on standard input and output."""

    @abstractmethod
    def command(self) -> list[str]: ...

    def start(self, url: str) -> None:
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        self.server = subprocess.Popen(
            self.command(), env=self.env, cwd=self.home, text=True, stdin=pipe, stdout=pipe, stderr=nowhere
        )
        self.sent = 0
        client = {"name": "race", "version": "1"}
        self.request(
            "initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        )
        self.send({"method": "notifications/initialized"})
        self.open(url)

    def send(self, message: dict[str, Any]) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.server.stdin, flush=True)

    def request(self, method: str, params: dict[str, Any]) -> Any:
        self.sent += 1
        self.send({"id": self.sent, "method": method, "params": params})
        reply = next(one for one in map(json.loads, self.server.stdout or []) if one.get("id") == self.sent)
        if "error" in reply or reply["result"].get("isError"):
            raise RuntimeError(json.dumps(reply)[:400])
        return reply["result"]

    def call(self, name: str, **arguments: object) -> str:
        content = self.request("tools/call", {"name": name, "arguments": arguments})["content"]
        text = "".join(part.get("text", "") for part in content)
        self.bytes_read += len(text.encode())
        return text

    def stop(self) -> None:
        self.server.communicate(timeout=30)


class PlaywrightMcp(Mcp):
    ref_pattern = r"ref=(\w+)"

    def command(self) -> list[str]:
        return [str(PEERS / ".bin/playwright-mcp"), "--isolated"]

    def open(self, url: str) -> str:
        return self.call("browser_navigate", url=url)

    def snapshot(self) -> str:
        return self.call("browser_snapshot")

    def click(self, ref: str) -> str:
        return self.call("browser_click", target=ref)

    def fill(self, ref: str, text: str) -> str:
        return self.call("browser_type", target=ref, text=text)

    def evaluate(self, expression: str) -> str:
        return self.call("browser_evaluate", function=f"() => {expression}")

    def screenshot(self, path: str) -> str:
        return self.call("browser_take_screenshot", filename=path, scale="css")


class DevtoolsMcp(Mcp):
    ref_pattern = r"uid=(\S+)"

    def command(self) -> list[str]:
        flags = "--no-usage-statistics --no-performance-crux --headless --isolated --viewport 1280x720"
        return [
            str(PEERS / ".bin/chrome-devtools-mcp"),
            *flags.split(),
            f"--executablePath={self.track.browser}",
        ]

    def open(self, url: str) -> str:
        return self.call("navigate_page", pageId=1, url=url)

    def snapshot(self) -> str:
        return self.call("take_snapshot", pageId=1)

    def click(self, ref: str) -> str:
        return self.call("click", pageId=1, uid=ref)

    def fill(self, ref: str, text: str) -> str:
        return self.call("fill", pageId=1, uid=ref, value=text)

    def evaluate(self, expression: str) -> str:
        return self.call("evaluate_script", pageId=1, function=f"() => {expression}")

    def screenshot(self, path: str) -> str:
        return self.call("take_screenshot", pageId=1, filePath=path)


class FirnMcp(DevtoolsMcp):
    def command(self) -> list[str]:
        return [self.track.firn, "mcp", "--tools", "chrome-devtools", "--headless"]

    def screenshot(self, path: str) -> str:
        """For a client that names no roots, firn writes only among its artifacts."""
        return super().screenshot(str(self.home / "firn/artifacts" / Path(path).name))

    def stop(self) -> None:
        super().stop()
        Firn(self.track, self.home).stop()


TOOLS: dict[str, type[Tool]] = {
    "firn": Firn,
    "firn MCP": FirnMcp,
    "agent-browser": AgentBrowser,
    "Playwright MCP": PlaywrightMcp,
    "DevTools MCP": DevtoolsMcp,
}
