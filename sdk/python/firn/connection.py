"""One connection to the daemon, which carries one call. Closing it cancels the call."""

from __future__ import annotations

import json
import os
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from firn.errors import FirnError

# The shortest limit on a socket's path among the supported systems.
_PATH_LIMIT = 100
_GREETING_SECONDS = 20


class Unreachable(Exception):
    """No daemon of the expected build is there. Nothing was sent."""


def exchange(path: str, build: str, request: bytes) -> Any:
    """Sends the request once. Without a reply it may still have been carried out, so that is an error."""
    with socket.socket(socket.AF_UNIX) as stream, stream.makefile("rb") as lines:
        try:
            stream.settimeout(_GREETING_SECONDS)
            with _short(path) as address:
                stream.connect(address)
            greeting = json.loads(lines.readline())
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
            # The daemon keeps each command's time.
            stream.settimeout(None)
            stream.sendall(request)
            answer = json.loads(lines.readline())
        except (ConnectionError, json.JSONDecodeError, UnicodeDecodeError):
            message = "the daemon ended during the command, which may or may not have been carried out"
            raise FirnError("BROWSER_LOST", message, "open the page again, and look") from None
    if "Err" in answer:
        raise FirnError.from_wire(answer["Err"])
    return answer["Ok"]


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
