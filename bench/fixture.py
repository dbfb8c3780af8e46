"""The loopback site that every tool gets: a sign-up form, tables of any size, and the Rust docs as real pages."""

import functools
import http.server
import json
import subprocess
import threading
from pathlib import Path
from typing import cast

FORM = (Path(__file__).parent / "form.html").read_bytes()
ORDERS = (Path(__file__).parent / "orders.html").read_text()
ROW = (
    "<tr><td><input type=checkbox aria-label='Choose {0}'><td><a href=/orders/{0}>Order {0}</a>"
    "<td><b>Paid</b><td><button>Refund</button></tr>"
)
ELEMENTS_IN_A_ROW = 9
SEND_ALL = """<button onclick="for (const b of document.querySelectorAll('b')) b.textContent = 'Sent'">Send</button>"""


def table(elements: int) -> bytes:
    rows = "".join(ROW.format(number) for number in range(elements // ELEMENTS_IN_A_ROW))
    return f"<!doctype html><title>Orders</title>{SEND_ALL}<table>{rows}</table><p>No more orders".encode()


def orders(rows: int) -> bytes:
    return ORDERS.replace("<!-- rows -->", "".join(map(ROW.format, range(rows)))).encode()


class Handler(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        if self.path.startswith("/form"):
            self.reply(FORM)
        elif self.path.startswith("/orders?"):
            self.reply(orders(int(self.path.partition("?")[2])))
        elif self.path.startswith("/table?"):
            self.reply(table(int(self.path.partition("?")[2])))
        else:
            super().do_GET()

    def do_POST(self) -> None:
        signup = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        cast(Site, self.server).signups.append(signup)
        self.reply(b"ok")

    def reply(self, body: bytes) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


class Site(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self) -> None:
        sysroot = subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip()
        docs = Path(sysroot, "share/doc/rust/html")
        if not (docs / "book").is_dir():
            subprocess.run(["rustup", "component", "add", "rust-docs"], check=True)
        super().__init__(("127.0.0.1", 0), functools.partial(Handler, directory=str(docs)))
        self.signups: list[dict[str, str]] = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, *_: object) -> None:
        """Browsers drop connections when they navigate away."""
