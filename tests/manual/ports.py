"""Swaps the fixed ports of a page and of examples/ for free ones, so that tests can run side by side."""

import random
import re
import socket
from contextlib import ExitStack

EXAMPLE_PORTS = {"4010", "4020", "4030", "4031"}
NAMED_PORT = re.compile(
    r'(?:localhost:|127\.0\.0\.1:|port[ =]|"port": |http\.server |\.py )(\d{4,5})\b', re.IGNORECASE
)
NUMBER = re.compile(r"\b\d{4,5}\b")
# Four digits keep the columns of an output as wide as the page shows them. Chromium blocks none of these
# ports, and neither the system nor the Rust tests hand them out.
CANDIDATES = range(7000, 10000)


def answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def reserve(cleanup: ExitStack, text: str) -> str:
    """A free TCP port that `text` does not mention. Holding its UDP twin keeps other runners off it."""
    claim = cleanup.enter_context(socket.socket(type=socket.SOCK_DGRAM))
    while True:
        port = random.choice(CANDIDATES)
        if str(port) in text:
            continue
        try:
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
            claim.bind(("127.0.0.1", port))
        except OSError:
            continue
        return str(port)


class Ports:
    def __init__(self, cleanup: ExitStack, text: str) -> None:
        self.free = {port: reserve(cleanup, text) for port in EXAMPLE_PORTS | set(NAMED_PORT.findall(text))}
        self.fixed = {free: port for port, free in self.free.items()}

    def swap(self, text: str) -> str:
        return NUMBER.sub(lambda number: self.free.get(number[0], number[0]), text)

    def swap_back(self, text: str) -> str:
        return NUMBER.sub(lambda number: self.fixed.get(number[0], number[0]), text)

    def first_in(self, text: str) -> int | None:
        """The free port that stands for the first fixed one in `text`."""
        return next((int(self.free[number]) for number in NUMBER.findall(text) if number in self.free), None)
