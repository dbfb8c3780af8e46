"""The templates and the examples, under firn task run."""

import json
import os
import runpy
import shutil
from pathlib import Path

import support
from firn.serving import serve

EXAMPLES = support.SDK.parents[1] / "examples" / "tasks"


class TemplateTest(support.SiteCase):
    def test_ours_validates_and_runs(self):
        task = self.folder / "task"
        self.firn_data("task", "template", "--output", task)
        self.firn_data("task", "validate", task)
        result = self.firn_data("task", "run", task, "--set", f"url={self.site}")
        self.assertEqual(result, {"url": self.site, "title": "Order"})
        self.assertIn("Nothing yet", (task / "artifacts/page.txt").read_text("utf-8"))

    def test_that_of_browser_cli_runs_unchanged(self):
        # Importing that package would need its dependencies, and would shadow ours.
        templates = Path(os.environ["BROWSER_CLI_PACKAGE"], "browser_cli/task_runtime/templates.py")
        for name, content in runpy.run_path(str(templates))["TASK_TEMPLATE_FILES"].items():
            self.write(name, content)
        self.firn_data("task", "validate", self.folder)
        result = self.firn_data("task", "run", self.folder, "--set", f"url={self.site}")
        self.assertRegex(result.pop("snapshot"), r'- button "Send" \[ref=[0-9a-f]{8}\]')
        self.assertEqual(result, {"ok": True, "url": self.site})


class ExamplesTest(support.Case):
    def run_copy(self, name, *flags):
        task = shutil.copytree(
            EXAMPLES / name, self.folder / name, ignore=shutil.ignore_patterns("artifacts")
        )
        self.artifacts = task / "artifacts"
        return self.firn_data("task", "run", task, *flags)

    def test_reveal_and_capture(self):
        steps = ["Unplug it.", "Take the socket apart.", "Thread the new cord.", "Tighten both screws."]
        expected = {"clicks": 3, "steps": steps, "artifacts": ["page.html", "page.png"]}
        self.assertEqual(self.run_copy("reveal-and-capture"), expected)
        self.assertEqual(sorted(os.listdir(self.artifacts)), expected["artifacts"])

    def test_lazy_scroll(self):
        self.assertEqual(self.run_copy("lazy-scroll"), {"complete": True, "count": 40, "last": "Lamp 40"})
        items = json.loads((self.artifacts / "items.json").read_bytes())
        self.assertEqual(items, [f"Lamp {number}" for number in range(1, 41)])

    def test_download(self):
        orders = [{"product": "Brass lamp", "quantity": "2"}, {"product": "Paper lamp", "quantity": "1"}]
        self.assertEqual(self.run_copy("download"), {"file": "orders.csv", "orders": orders})

    def test_latest_five(self):
        posts = [
            {"date": "2025-06-20", "title": "Brass is back"},
            {"date": "2025-06-02", "title": "Summer sale"},
            {"date": "2025-05-14", "title": "New paper shades"},
            {"date": "2025-04-28", "title": "We repair fans"},
            {"date": "2025-04-11", "title": "Closed for Easter"},
        ]
        self.assertEqual(self.run_copy("latest-five"), {"posts": posts})

    def test_a_url_replaces_the_own_page(self):
        self.write("feed/index.html", '<article><h2>Only</h2><time datetime="2020-01-01"></time></article>')
        with serve(self.folder / "feed") as url:
            result = self.run_copy("latest-five", "--set", f"url={url}")
        self.assertEqual(result, {"posts": [{"date": "2020-01-01", "title": "Only"}]})
