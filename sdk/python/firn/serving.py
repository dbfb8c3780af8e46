"""A web server for a task's own pages."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler
from socketserver import ThreadingTCPServer

from firn.arguments import StrPath

_STOP_CHECK_SECONDS = 0.02


class _Files(SimpleHTTPRequestHandler):
    def handle(self) -> None:
        # A browser hangs up whenever it no longer wants a file.
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """Standard error is the task's log."""


# Not HTTPServer, which looks up this machine's name as it starts.
class _Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64


@contextmanager
def serve(folder: StrPath) -> Iterator[str]:
    """Serve a folder's files on a free loopback port, and give its URL, which ends in a slash."""
    with _Server(("127.0.0.1", 0), partial(_Files, directory=os.path.abspath(folder))) as server:
        threading.Thread(target=server.serve_forever, args=[_STOP_CHECK_SECONDS], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}/"
        finally:
            server.shutdown()
