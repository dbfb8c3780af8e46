"""A very small shop, for firn to check. Run: python3 shop.py PORT"""

import json
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

PRICES_IN_CENTS = {"Brass lamp": 4900, "Paper lamp": 1250, "Desk fan": 2999}
FILES = {"/": ("index.html", "text/html"), "/shop.js": ("shop.js", "text/javascript")}


def total(products: list[str]) -> str:
    dollars, cents = divmod(sum(PRICES_IN_CENTS[product] for product in products), 100)
    return f"${dollars}.{cents:02}"


class Shop(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        path = urlsplit(self.path).path
        if path in FILES:
            name, media_type = FILES[path]
            self.reply(HTTPStatus.OK, Path(__file__).with_name(name).read_text("utf-8"), media_type)
        elif path == "/products":
            products = [{"name": name, "price": total([name])} for name in PRICES_IN_CENTS]
            self.reply(HTTPStatus.OK, json.dumps(products), "application/json")
        elif path == "/health":
            self.reply(HTTPStatus.OK, "ok")
        else:
            self.reply(HTTPStatus.NOT_FOUND, "There is no such page.")

    def do_POST(self) -> None:
        fields = parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())
        products = [value for key, value in fields if key == "product" and value in PRICES_IN_CENTS]
        name = dict(fields).get("name")
        if name and products:
            self.reply(HTTPStatus.OK, f"Thank you, {name}. Your order comes to {total(products)}.")
        else:
            self.reply(HTTPStatus.BAD_REQUEST, "An order needs a name and a product.")

    def reply(self, status: HTTPStatus, text: str, media_type: str = "text/plain") -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Shop).serve_forever()
