"""Single commands: each tool on the same pages. A tool that skips the work fails the race."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median
from typing import TypeVar

from tools import Tool
from track import Rows, Track, empty_home, milliseconds, own_memory_mb

AnyTool = TypeVar("AnyTool", bound=Tool)

ROUNDS = 9
SLOW_ROUNDS = 3
TABLE_ROWS = 3000
# Each page, and a phrase near its end that a complete snapshot must hold.
PAGES = {
    "book": ("/book/ch04-01-what-is-ownership.html", "lot of work for a concept"),
    "vec": ("/std/vec/struct.Vec.html", "Blanket Implementations"),
}


@contextmanager
def fresh(kind: type[AnyTool], track: Track) -> Iterator[AnyTool]:
    with empty_home() as home:
        tool = kind(track, home)
        try:
            yield tool
        finally:
            tool.stop()


def journey(tool: Tool, name: str) -> None:
    """Open, look, fill three fields, submit, and look until the page confirms."""
    site, fields = tool.track.site, {"name": name, "email": "a@example.test", "city": "Oslo"}
    tool.open(f"{site.url}/form?{name}")
    tool.look()
    for field, value in fields.items():
        tool.fill(tool.ref("textbox", field.title()), value)
    tool.click(tool.ref("button", "Create account"))
    assert any(f"Welcome {name}" in tool.look() for _ in range(200)), "the page never confirmed"
    assert fields in site.signups, "the server got other values"


def form_rows(tool: Tool) -> Rows:
    def timed(job: Callable[[int], object]) -> float:
        return median(milliseconds(job, number) for number in range(ROUNDS))

    rows = {"Open, ms": timed(lambda number: tool.open(f"{tool.track.site.url}/form?{number}"))}
    rows["Snapshot of the form, ms"] = timed(lambda _: tool.look())
    name, count = tool.ref("textbox", "Name"), tool.ref("button", "Count")
    rows["Fill, ms"] = timed(lambda number: tool.fill(name, f"Ada {number}"))
    rows["Click, ms"] = timed(lambda _: tool.click(count))
    clicks = tool.evaluate("'clicks=' + document.querySelector('output').value")
    assert f"clicks={ROUNDS}" in clicks, "clicks were lost"
    rows["Eval, ms"] = timed(lambda _: tool.evaluate("document.title"))
    rows["Screenshot, ms"] = timed(lambda number: tool.screenshot(str(tool.home / f"{number}.png")))
    tool.bytes_read = 0
    rows["Journey, ms"] = timed(lambda number: journey(tool, f"Ada{number}"))
    rows["Journey, bytes"] = tool.bytes_read / ROUNDS
    return rows


def page_rows(tool: Tool, page: str) -> Rows:
    path, phrase = PAGES[page]
    urls = [f"{tool.track.site.url}{path}?{number}" for number in range(SLOW_ROUNDS)]
    times = [(milliseconds(tool.open, url), milliseconds(tool.look)) for url in urls]
    assert phrase in " ".join(tool.last_snapshot.split()), f"the snapshot of {page} is incomplete"
    return {
        f"Snapshot of {page}, ms": median(look for _, look in times),
        f"Open and snapshot of {page}, ms": median(map(sum, times)),
        f"Snapshot of {page}, KB": len(tool.last_snapshot.encode()) / 1000,
    }


def second_snapshot_rows(tool: Tool) -> Rows:
    def timed(number: int) -> float:
        tool.open(f"{tool.track.site.url}{PAGES['vec'][0]}?again{number}")
        tool.look()
        tool.evaluate("document.querySelector('.docblock p').textContent = 'A small change'")
        elapsed = milliseconds(tool.look)
        assert "A small change" in tool.last_snapshot, "the snapshot missed the change"
        return elapsed

    return {"Second snapshot of vec, ms": median(map(timed, range(SLOW_ROUNDS)))}


def table_rows(tool: Tool) -> Rows:
    url = f"{tool.track.site.url}/orders?{TABLE_ROWS}"

    def glances() -> tuple[float, float]:
        tool.open(url)
        first = milliseconds(tool.glance)
        tool.evaluate("document.querySelector('b').textContent = 'Sent'")
        return first, milliseconds(tool.glance)

    firsts, seconds = zip(*(glances() for _ in range(SLOW_ROUNDS)), strict=True)
    rows = {
        "Default snapshot of the table, ms": median(firsts),
        "Second default snapshot of the table, ms": median(seconds),
    }
    note, count = tool.ref("textbox", "Note"), tool.ref("button", "Count")
    rows["Click on the table, ms"] = median(milliseconds(tool.click, count) for _ in range(ROUNDS))
    rows["Fill on the table, ms"] = median(milliseconds(tool.fill, note, f"No {at}") for at in range(ROUNDS))
    done = tool.evaluate("[...document.querySelectorAll('[name=note], output')].map(one => one.value).join()")
    assert f"No {ROUNDS - 1},{ROUNDS}" in done, "actions were lost"
    return rows


def measure(kind: type[Tool], track: Track) -> Rows:
    def cold_start() -> float:
        with fresh(kind, track) as tool:
            return milliseconds(tool.start, f"{track.site.url}/form")

    track.site.signups.clear()
    rows = {"Cold start, ms": median(cold_start() for _ in range(SLOW_ROUNDS))}
    with fresh(kind, track) as tool:
        tool.start(f"{track.site.url}/form")
        time.sleep(2)  # Chromium's own start-up work would otherwise count against the first rows.
        rows |= form_rows(tool)
        for page in PAGES:
            rows |= page_rows(tool, page)
        rows |= {"Own memory, MB": own_memory_mb()}
        return rows | second_snapshot_rows(tool) | table_rows(tool)
