"""One firn daemon in an empty home, and a transcript of all that it is asked."""

import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from track import QUIET, installed_browser

CALL_SECONDS = 180


@dataclass
class Reply:
    ok: bool
    text: str

    @property
    def size(self) -> int:
        return len(self.text.encode())


class Cli:
    def __init__(self, firn: Path, home: Path) -> None:
        self.firn, self.home = firn, home
        self.cwd = home
        self.transcript: list[str] = []
        browser, flags = home / "chromium", QUIET + (["--no-sandbox"] if os.getuid() == 0 else [])
        browser.write_text(f'#!/bin/sh\nexec {shlex.join([installed_browser(firn), *flags])} "$@"\n')
        browser.chmod(0o755)
        self.env = {
            **dict.fromkeys(["HOME", "TMPDIR", "XDG_RUNTIME_DIR"], str(home)),
            "PATH": os.environ["PATH"],
            "FIRN_HOME": str(home / "firn"),
            "FIRN_BROWSER": str(browser),
        }

    def call(self, *words: str, purpose: str = "not counted", seconds: float = CALL_SECONDS) -> Reply:
        done = subprocess.run(
            [self.firn, *words],
            env=self.env,
            cwd=self.cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=seconds,
            check=False,
        )
        reply = Reply(done.returncode == 0, done.stdout)
        summary = f"[{purpose}, {reply.size} bytes, status {done.returncode}]"
        self.transcript.append(f"$ firn {shlex.join(words)}\n{reply.text}{summary}\n")
        return reply

    def note(self, text: str) -> None:
        self.transcript.append(f"# {text}\n")
