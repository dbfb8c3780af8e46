"""firn alone, at a usual size and at ten times that: time, and the peak of its own memory."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import suite
from race import fresh, journey
from tools import Firn
from track import Track, milliseconds, own_memory_mb

JOURNEYS_FOR_EACH_AGENT = 10
COMMANDS_IN_A_ROUND = 10
CLICKS_ON_THE_TABLE = 20
# The processes that outlast a single command.
LASTING = ["daemon", "run"]

# Does this much work, and returns the seconds that it took.
Load = Callable[[Firn, int], float]


def elements(firn: Firn, size: int) -> float:
    def work() -> None:
        assert "No more orders" in firn.look(), "the snapshot is incomplete"
        assert "Sent" in firn.click(firn.ref("button", "Send")), "the change was not reported"

    firn.open(f"{firn.track.site.url}/table?{size}")
    return milliseconds(work) / 1000


def small_changes(firn: Firn, size: int) -> float:
    def work() -> None:
        for number in range(1, CLICKS_ON_THE_TABLE + 1):
            assert f'"{number}"' in firn.click(count), "the change was not reported"

    firn.open(f"{firn.track.site.url}/orders?{size}")
    firn.glance()
    count = firn.ref("button", "Count")
    return milliseconds(work) / 1000


def checks(firn: Firn, size: int) -> float:
    return suite.seconds(suite.firn, firn.track, size, False)


def agents(firn: Firn, size: int) -> float:
    def work(name: str) -> None:
        agent = Firn(firn.track, firn.home)
        agent.env["FIRN_AGENT"] = name
        for number in range(JOURNEYS_FOR_EACH_AGENT):
            journey(agent, f"{name}-{number}")
            tabs = agent.run("tabs").splitlines()
            assert len(tabs) == 1 and f"?{name}-{number} " in tabs[0], f"{name} sees {tabs}"

    with ThreadPoolExecutor(size) as pool:
        return milliseconds(lambda: list(pool.map(work, [f"Agent{one}" for one in range(size)]))) / 1000


def commands(firn: Firn, size: int) -> float:
    def work() -> None:
        for number in range(size // COMMANDS_IN_A_ROUND):
            journey(firn, f"Ada{number}")
            firn.click(firn.ref("button", "Count"))
            firn.evaluate("console.log('x'.repeat(1000))")
            firn.run("tabs")

    return milliseconds(work) / 1000


LOADS: dict[str, tuple[Load, int, int]] = {
    "Elements on a page": (elements, 16_000, 160_000),
    "Rows around 20 clicks": (small_changes, 3_000, 30_000),
    "Checks in a run": (checks, 40, 400),
    "Agents at once": (agents, 2, 16),
    "Commands on one daemon": (commands, 1_000, 10_000),
}


def measure(load: Load, size: int, track: Track) -> tuple[float, float]:
    """The seconds, and the peak in MB."""
    track.site.signups.clear()
    with fresh(Firn, track) as firn, ThreadPoolExecutor(1) as pool:
        # A run starts a daemon and a browser of its own.
        if load is not checks:
            firn.start(f"{track.site.url}/form")
        working, peak = pool.submit(load, firn, size), 0.0
        while not working.done():
            peak = max(peak, own_memory_mb(LASTING))
            time.sleep(0.2)
        return working.result(), max(peak, own_memory_mb(LASTING))
