"""A reader's terminal: one bash in a temporary folder, kept from the real home, desktop and services."""

import os
import select
import shlex
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

# Far beyond anything that a passing example needs, even on a loaded machine.
PATIENCE_SECONDS = 60
INHERITED = ("FIRN_BROWSER", "FIRN_NO_SANDBOX")
# Programs that would reach the real desktop or system, and the exit status of each one's stand-in.
STAND_INS = {
    "notify-send": 0,
    "osascript": 0,
    "xdg-open": 0,
    "open": 0,
    "systemctl": 1,
    "launchctl": 1,
    "security": 1,
}


def environment(root: Path, firn: Path) -> dict[str, str]:
    folders = {"HOME": "home", "FIRN_HOME": "firn", "TMPDIR": "tmp", "XDG_RUNTIME_DIR": "run"}
    for folder in [*folders.values(), "bin"]:
        (root / folder).mkdir(0o700)
    (root / "bin/firn").symlink_to(firn)
    for name, status in STAND_INS.items():
        (root / "bin" / name).write_text(f"#!/bin/sh\nexit {status}\n")
        (root / "bin" / name).chmod(0o700)
    # The other XDG variables are left unset, which puts their folders under HOME.
    return {
        **{name: str(root / folder) for name, folder in folders.items()},
        **{name: os.environ[name] for name in INHERITED if name in os.environ},
        "PATH": f"{root / 'bin'}:{os.environ['PATH']}",
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "PYTHONUNBUFFERED": "1",
    }


class Shell:
    def __init__(self, cleanup: ExitStack, firn: Path) -> None:
        # Not under TMPDIR, which may be too long for the path of a Unix socket.
        self.root = Path(tempfile.mkdtemp(prefix="firn-doc-", dir="/tmp")).resolve()
        cleanup.callback(shutil.rmtree, self.root, ignore_errors=True)
        self.firn = firn
        self.env = environment(self.root, firn)
        self.folder = self.root / "work"
        self.folder.mkdir()
        self.commands_run = 0
        self.bash = cleanup.enter_context(
            subprocess.Popen(
                ["bash"],
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
                start_new_session=True,
            )
        )
        cleanup.callback(self.end)

    def run(self, command: str) -> int | None:
        """Returns the exit status, or None if the command hangs or ends the shell."""
        assert self.bash.stdin and self.bash.stdout
        self.commands_run += 1
        line = f'eval {shlex.quote(command)} </dev/null >{self.log()} 2>&1; echo "$? $PWD"\n'
        self.bash.stdin.write(line.encode())
        if not select.select([self.bash.stdout], [], [], PATIENCE_SECONDS)[0]:
            return None
        status, _, folder = self.bash.stdout.readline().decode().rstrip("\n").partition(" ")
        if not status:
            return None
        self.folder = Path(folder)
        return int(status)

    def log(self) -> Path:
        """Each command has its own, since one in the background goes on writing."""
        return self.root / f"{self.commands_run}.log"

    def output(self) -> str:
        return self.log().read_text("utf-8", "replace")

    def end(self) -> None:
        """Background commands share the shell's process group. What firn has detached, firn ends."""
        self.signal(signal.SIGTERM)
        configs = [path for path in self.root.glob("work/**/*.json") if ".firn" not in path.parts]
        downs = [
            ["down", "--root", str(path.parent), "--config", path.name]
            for path in configs
            if b'"services"' in path.read_bytes()
        ]
        for arguments in [["automation", "stop"], *downs, ["stop"]]:
            subprocess.run(
                [self.firn, *arguments], cwd=self.root, env=self.env, capture_output=True, check=False
            )
        self.signal(signal.SIGKILL)

    def signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.bash.pid, number)
