"""Scrolling a page that loads more as its end comes into view."""

from __future__ import annotations

from typing import Any

from browser_cli.task_runtime.client import BrowserCliTaskClient

_MEASURE = """() => ({
  scrollHeight: Math.max(document.documentElement.scrollHeight, document.body?.scrollHeight ?? 0),
  scrollY,
  viewportHeight: innerHeight,
})"""
# The page hears of a scroll with its next frame, which is late on a busy machine. The wait starts after it.
_TO_END = """() => new Promise((done) => {
  scrollTo({ top: %d, behavior: "instant" });
  requestAnimationFrame(() => done());
  setTimeout(done, 1000);
})"""
# Zoom makes positions fractional.
_SLACK_PIXELS = 4


def until_stable(
    client: BrowserCliTaskClient, max_rounds: int, wait_seconds: float, confirm_rounds: int
) -> dict[str, Any]:
    rounds: list[dict[str, Any]] = []
    last_change = 0
    for number in range(1, max_rounds + 1):
        before = client.eval(_MEASURE)
        client.eval(_TO_END % before["scrollHeight"])
        client.wait(wait_seconds)
        after = client.eval(_MEASURE)
        below = after["scrollHeight"] - after["scrollY"] - after["viewportHeight"]
        after["atBottom"] = below <= _SLACK_PIXELS
        rounds.append({"round": number, "before": before, "after": after})
        if after["scrollHeight"] > before["scrollHeight"] or not after["atBottom"]:
            last_change = number
        elif number - last_change >= confirm_rounds:
            return {"stabilized": True, "rounds": rounds}
    return {"stabilized": False, "rounds": rounds}
