"""What the tests share. Importing it puts the SDK on the path.

They need FIRN_BINARY, a FIRN_HOME whose daemon someone stops afterwards, and in BROWSER_CLI_PACKAGE the folder
of `pip install --no-deps --target FOLDER browser-control-and-automation-cli==0.1.5`.
"""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from contextlib import ExitStack
from pathlib import Path

SDK = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(SDK))

from firn.serving import serve

BINARY = os.environ["FIRN_BINARY"]


def run_firn(*words):
    """Returns the exit status, the envelope and standard error."""
    done = subprocess.run([BINARY, "--json", *map(str, words)], capture_output=True, text=True, check=False)
    return done.returncode, json.loads(done.stdout), done.stderr


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.stack = ExitStack()
        self.addCleanup(self.stack.close)
        self.folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory())).resolve()

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def enter_folder(self):
        self.stack.callback(os.chdir, os.getcwd())
        os.chdir(self.folder)

    def error_of(self, kind, function, *args, **keywords):
        with self.assertRaises(kind) as caught:
            function(*args, **keywords)
        return caught.exception

    def firn_data(self, *words):
        status, envelope, log = run_firn(*words)
        self.assertEqual(status, 0, f"{envelope}\n{log}")
        return envelope["data"]


class SiteCase(Case):
    """`self.site` is the URL of the folder `site`."""

    @classmethod
    def setUpClass(cls):
        stack = ExitStack()
        cls.addClassCleanup(stack.close)
        cls.site = stack.enter_context(serve(Path(__file__).with_name("site")))


def metadata(**changes):
    task = {"id": "one", "name": "Øne", "goal": "Pass."}
    sections = {"environment": {}, "success_path": {}, "recovery_hints": {}, "failures": [], "knowledge": {}}
    return {"task": task, **sections, **changes}
