"""One connection to the daemon, which carries one call. Closing it cancels the call."""

from __future__ import annotations

import errno
import io
import json
import os
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from firn.errors import FirnError

# The shortest limit on a socket's path among the supported systems.
_PATH_LIMIT = 100
_GREETING_SECONDS = 20


class Unreachable(Exception):
    """No daemon of the expected build is there. Nothing was sent."""


def exchange(path: str, build: str, request: bytes) -> Any:
    """Sends the request once. Without a reply it may still have been carried out, so that is an error."""
    with ExitStack() as closing:
        try:
            line, send, lines = _greet(path, closing)
            greeting = json.loads(line)
        except socket.timeout:
            raise FirnError(
                "DAEMON_UNAVAILABLE", "the daemon does not answer", "end the firn daemon process"
            ) from None
        except OSError as cause:
            raise Unreachable(cause.strerror or str(cause)) from None
        except ValueError:
            raise Unreachable("it sent no greeting") from None
        if greeting["build"] != build:
            raise Unreachable(f"it is firn {greeting['build']}, and not {build}")
        try:
            send(request)
            answer = json.loads(lines.readline())
        except (OSError, json.JSONDecodeError, UnicodeDecodeError):
            message = "the daemon ended during the command, which may or may not have been carried out"
            raise FirnError("BROWSER_LOST", message, "open the page again, and look") from None
    if "Err" in answer:
        raise FirnError.from_wire(answer["Err"])
    return answer["Ok"]


def _greet(path: str, closing: ExitStack) -> tuple[bytes, Callable[[bytes], object], IO[bytes]]:
    """Returns the daemon's first line, a way to send, and the lines to come."""
    if sys.platform == "win32":
        pipe = closing.enter_context(_open_pipe(path))
        lines = io.BufferedReader(pipe)
        return lines.readline(), pipe.write, lines
    else:
        stream = closing.enter_context(socket.socket(socket.AF_UNIX))
        lines = closing.enter_context(stream.makefile("rb"))
        stream.settimeout(_GREETING_SECONDS)
        with _short(path) as address:
            stream.connect(address)
        line = lines.readline()
        # The daemon keeps each command's time.
        stream.settimeout(None)
        return line, stream.sendall, lines


def _open_pipe(path: str) -> io.FileIO:
    """On Windows the socket's file holds the name of a pipe, which is busy for a moment after each connection."""
    name, deadline = Path(path).read_text(), time.monotonic() + _GREETING_SECONDS
    while True:
        try:
            return io.FileIO(name, "r+")
        except OSError as cause:
            if cause.errno != errno.EINVAL or time.monotonic() > deadline:
                raise
            time.sleep(0.002)


@contextmanager
def _short(path: str) -> Iterator[str]:
    """Another name for the same socket, if its own is too long for an address."""
    folder, name = os.path.split(path)
    if len(os.fsencode(path)) <= _PATH_LIMIT:
        yield path
    elif sys.platform == "linux":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            yield f"/proc/self/fd/{descriptor}/{name}"
        finally:
            os.close(descriptor)
    else:
        with tempfile.TemporaryDirectory(dir="/tmp") as short:
            os.symlink(folder, f"{short}/home")
            yield f"{short}/home/{name}"
