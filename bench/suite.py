"""Whole runs: `firn run` and Playwright Test on the same checks, two at a time, start-up included."""

import functools
import http.server
import json
import shutil
import subprocess
import threading
from collections.abc import Callable
from pathlib import Path

from fixture import Handler
from track import PEERS, Rows, Track, empty_home, milliseconds

CHECKS = 40
WORKERS = 2
TODOMVC = Path(__file__).with_name("todomvc")

# Writes a project of these checks into the folder, and returns the command that runs it.
Runner = Callable[[Track, Path, list[str], bool], list[str]]


def configure_playwright(track: Track, folder: Path, base_url: str) -> None:
    (folder / "node_modules").symlink_to(PEERS)
    use = {"launchOptions": {"executablePath": str(track.browser)}, "baseURL": base_url}
    config = {"fullyParallel": True, "workers": WORKERS, "reporter": "dot", "use": use}
    (folder / "playwright.config.js").write_text(f"module.exports = {json.dumps(config)}")


def playwright(track: Track, folder: Path, names: list[str], is_fresh: bool) -> list[str]:
    configure_playwright(track, folder, track.site.url)
    (folder / "signup.spec.js").write_text(f"""
      const {{test, expect}} = require('@playwright/test');
      for (const name of {json.dumps(names)}) test(name, async ({{page}}) => {{
        await page.goto('{track.site.url}/form');
        await page.getByLabel('Name').fill(name);
        await page.getByLabel('Email').fill('a@example.test');
        await page.getByRole('button', {{name: 'Create account'}}).click();
        await expect(page.locator('p[role=status]')).toContainText('Welcome ' + name);
      }});""")
    return ["env", *([] if is_fresh else ["PW_TEST_REUSE_CONTEXT=1"]), str(PEERS / ".bin/playwright"), "test"]


def firn(track: Track, folder: Path, names: list[str], is_fresh: bool) -> list[str]:
    def steps(name: str) -> list[dict[str, object]]:
        return [
            {"action": "navigate", "url": f"{track.site.url}/form"},
            {"action": "fill", "locator": {"label": "Name"}, "value": name},
            {"action": "fill", "locator": {"label": "Email"}, "value": "a@example.test"},
            {"action": "click", "locator": {"role": "button", "name": "Create account"}},
            {"action": "assert", "locator": {"css": "p[role=status]"}, "text": f"Welcome {name}"},
        ]

    config = {
        "version": 2,
        "project": {"name": "Sign-up"},
        "browser": {"maxParallelPages": WORKERS},
        "scenarios": {name: {"steps": steps(name)} for name in names},
        "tests": [
            {"name": name, "type": "page", "scenario": name, "freshContext": is_fresh} for name in names
        ],
    }
    (folder / "firn.config.json").write_text(json.dumps(config))
    return [track.firn, "run"]


RUNNERS: dict[str, Runner] = {"firn": firn, "Playwright Test": playwright}


def seconds(runner: Runner, track: Track, checks: int, is_fresh: bool) -> float:
    names = [f"Ada{number}" for number in range(checks)]
    track.site.signups.clear()
    with empty_home() as home:
        command, env = runner(track, home, names, is_fresh), track.environment(home)
        elapsed = milliseconds(
            lambda: subprocess.run(command, cwd=home, env=env, check=True, capture_output=True)
        )
    assert {signup["name"] for signup in track.site.signups} == set(names), "the server missed some sign-ups"
    return elapsed / 1000


def todomvc_seconds(runner: Runner, track: Track) -> float:
    """Each runner has its default isolation, and must say that all 48 tests have passed."""
    handler = functools.partial(Handler, directory=str(PEERS / "todomvc/examples"))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, empty_home() as home:
        threading.Thread(target=server.serve_forever).start()
        url = f"http://127.0.0.1:{server.server_port}/vanillajs/"
        shutil.copytree(TODOMVC, home, dirs_exist_ok=True)
        configure_playwright(track, home, url)
        command = [track.firn, "run"] if runner is firn else [str(PEERS / ".bin/playwright"), "test"]
        env = {**track.environment(home), "TODOMVC_URL": url}

        def run() -> None:
            done = subprocess.run(command, cwd=home, env=env, capture_output=True, text=True, check=False)
            assert "48 passed" in done.stdout, done

        try:
            return milliseconds(run) / 1000
        finally:
            server.shutdown()


def measure(runner: Runner, track: Track) -> Rows:
    return {
        "Shared login, s": seconds(runner, track, CHECKS, False),
        "A fresh context each, s": seconds(runner, track, CHECKS, True),
        "TodoMVC, s": todomvc_seconds(runner, track),
    }
