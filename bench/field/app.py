"""What every app has: a seeded state, a server that starts from a copy of it, and facts to judge by."""

import os
import shutil
import socket
import sqlite3
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent / "programs"
PASSWORD = "field-pass-1"
START_SECONDS = 90


class App(ABC):
    name: str
    pause = 0.6
    """Seconds before each call. A model takes longer still, so an app's short timers have always run by then."""

    def __init__(self, installed: Path, scratch: Path) -> None:
        self.installed, self.bin = installed, installed / "venv/bin"
        self.seeded, self.state = scratch / f"{self.name}-seeded", scratch / self.name
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    @abstractmethod
    def seed(self) -> None:
        """Fills the folder `state`."""

    @abstractmethod
    def command(self) -> list[str | Path]:
        """The server, which runs in the folder `state`."""

    @abstractmethod
    def facts(self) -> list[str]:
        """All that a journey might change, rightly or not, read without the browser."""

    def environment(self) -> dict[str, str]:
        return {
            "PATH": os.environ["PATH"],
            "HOME": str(self.state),
            "LANG": "C.UTF-8",
            "PYTHONPATH": str(PROGRAMS),
            "PYTHONPYCACHEPREFIX": str(self.installed / "pycache"),
        }

    def run(self, program: str, *arguments: str | Path) -> None:
        command = [self.bin / program, *arguments]
        done = subprocess.run(
            command, cwd=self.state, env=self.environment(), capture_output=True, check=False
        )
        if done.returncode:
            raise RuntimeError(f"cannot seed {self.name}: {done.stderr.decode()}")

    def rows(self, *queries: str) -> list[str]:
        with closing(sqlite3.connect(self.state / "db.sqlite3")) as database:
            return [" | ".join(map(str, row)) for query in queries for row in database.execute(query)]

    @contextmanager
    def fresh(self) -> Iterator[None]:
        if not self.seeded.is_dir():
            self.state.mkdir()
            self.seed()
            self.state.rename(self.seeded)
        shutil.copytree(self.seeded, self.state)
        log = self.state / "server.log"
        with log.open("w") as output:
            server = subprocess.Popen(
                self.command(), cwd=self.state, env=self.environment(), stdout=output, stderr=output
            )
        try:
            deadline = time.monotonic() + START_SECONDS
            while not is_open(self.port):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{self.name} did not start: {log.read_text()}")
                time.sleep(0.1)
            yield
        finally:
            end(server)
            shutil.rmtree(self.state)


def end(server: subprocess.Popen[bytes]) -> None:
    server.terminate()
    try:
        server.wait(10)
    except subprocess.TimeoutExpired:
        server.kill()
        server.wait()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def is_open(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
