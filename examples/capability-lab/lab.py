"""Serves the lab's pages behind a login. Run: python3 lab.py PORT"""

import json
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

PAGES = Path(__file__).with_name("pages")
SESSION = "lab-session=ada"
MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".csv": "text/csv"}


class Lab(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        name = urlsplit(self.path).path.strip("/") or "controls.html"
        page = next((page for page in PAGES.iterdir() if page.name == name), None)
        if SESSION not in self.headers.get("Cookie", "") and name != "login.html":
            self.reply(HTTPStatus.SEE_OTHER, b"", {"Location": "/login.html"})
        elif name == "api/me":
            self.reply(
                HTTPStatus.OK,
                json.dumps({"name": "Ada", "id": 7}).encode(),
                {"Content-Type": "application/json"},
            )
        elif page:
            self.reply(
                HTTPStatus.OK,
                page.read_bytes(),
                {"Content-Type": f"{MEDIA_TYPES[page.suffix]}; charset=utf-8"},
            )
        else:
            self.reply(HTTPStatus.NOT_FOUND, b"There is no such page.", {})

    def do_POST(self) -> None:
        fields = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
        if fields.get("user") == "ada":
            self.reply(
                HTTPStatus.SEE_OTHER,
                b"",
                {"Location": "/", "Set-Cookie": f"{SESSION}; HttpOnly; Max-Age=86400"},
            )
        else:
            self.reply(HTTPStatus.FORBIDDEN, b"There is no such user.", {})

    def reply(self, status: HTTPStatus, body: bytes, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Lab).serve_forever()
