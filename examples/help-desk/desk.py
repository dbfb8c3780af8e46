"""A help desk over HTTPS, for firn to check. Customers open tickets and agents close them. It listens on PORT."""

import itertools
import json
import os
import secrets
import ssl
from functools import partial
from http import HTTPStatus
from http.cookies import SimpleCookie
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
ROLES = {"ada": "customer", "grace": "agent"}
PASSWORD = "open sesame"

sessions: dict[str, str] = {}
tickets: dict[str, dict[str, Any]] = {}
numbers = itertools.count(1)


class Desk(SimpleHTTPRequestHandler):
    def user(self) -> str | None:
        cookie = SimpleCookie(self.headers.get("Cookie", "")).get("session")
        return sessions.get(cookie.value) if cookie else None

    def answer(self, status: HTTPStatus, body: object = None, cookie: str = "") -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text := json.dumps(body).encode())))
        if cookie:
            self.send_header("Set-Cookie", f"{cookie}; Path=/; Secure; HttpOnly")
        self.end_headers()
        self.wfile.write(text)

    def serve(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        user = self.user()
        match self.command, self.path.split("/")[1:]:
            case "POST", ["api", "login"] if body.get("user") in ROLES and body.get("password") == PASSWORD:
                sessions[token := secrets.token_hex()] = body["user"]
                self.answer(HTTPStatus.OK, cookie=f"session={token}")
            case "GET", ["api", "audit"] if self.request.getpeercert():
                self.answer(HTTPStatus.OK, {"logins": list(sessions.values())})
            case "GET", ["api", "me"]:
                self.answer(HTTPStatus.OK, user and {"user": user, "role": ROLES[user]})
            case _, ["api", *_] if not user:
                self.answer(HTTPStatus.UNAUTHORIZED)
            case "GET", ["api", "tickets"]:
                self.answer(HTTPStatus.OK, list(tickets.values()))
            case "POST", ["api", "tickets"]:
                number = next(numbers)
                tickets[str(number)] = {"id": number, "title": body["title"], "by": user, "closed": False}
                self.answer(HTTPStatus.CREATED, tickets[str(number)])
            case "DELETE", ["api", "tickets"]:
                tickets.clear()
                self.answer(HTTPStatus.OK)
            case "GET", ["api", "tickets", key] if key in tickets:
                self.answer(HTTPStatus.OK, tickets[key])
            case "PATCH", ["api", "tickets", key] if key in tickets and ROLES[user or ""] == "agent":
                tickets[key]["closed"] = body["closed"]
                self.answer(HTTPStatus.OK, tickets[key])
            case _, ["api", *_]:
                self.answer(HTTPStatus.FORBIDDEN)
            case _:
                super().do_GET()

    do_GET = do_POST = do_PATCH = do_DELETE = serve


if __name__ == "__main__":
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(HERE / "certificates/localhost.pem", HERE / "certificates/localhost.key")
    tls.load_verify_locations(HERE / "certificates/auditor.pem")
    tls.verify_mode = ssl.CERT_OPTIONAL
    handler = partial(Desk, directory=str(HERE / "site"))
    server = ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), handler)
    server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    server.serve_forever()
