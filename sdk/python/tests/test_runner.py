"""python3 -m firn.runner, as the binary starts it."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import support

RUN = "def run(flow, inputs):\n    "
NO_CODES = {"code": None, "hint": None, "error_code": None, "exit_code": None}


class RunnerTest(support.Case):
    def start(self, source, mode="run", folder="task", **more):
        """Returns the outcome, and the finished process."""
        path = self.write(f"{folder}/task.py", source)
        request = {
            "mode": mode,
            "task_path": str(path),
            "entrypoint": "run",
            "inputs": {},
            "artifacts_dir": "out",
        }
        self.write(f"{folder}.request", json.dumps({**request, **more}))
        done = subprocess.run(
            [sys.executable, "-m", "firn.runner", f"{folder}.request", f"{folder}.result"],
            cwd=self.folder,
            env={**os.environ, "PYTHONPATH": str(support.SDK)},
            capture_output=True,
            text=True,
            check=True,
            timeout=60,
        )
        return json.loads((self.folder / f"{folder}.result").read_bytes()), done

    def check_failures(self, kind, mode, cases):
        with ThreadPoolExecutor(2) as pool:
            runs = pool.map(lambda at: self.start(cases[at][0], mode, f"task{at}"), range(len(cases)))
        for at, ((source, message, line), (outcome, done)) in enumerate(zip(cases, runs)):
            with self.subTest(source):
                file = line and str(self.folder / f"task{at}" / "task.py")
                found = [outcome[key] for key in ("ok", "kind", "file", "line", "code")]
                self.assertEqual(found, [False, kind, file, line, None])
                self.assertIn(message, outcome["message"])
                self.assertNotIn("runner.py", done.stderr)

    def test_a_task_gets_its_inputs_context_siblings_and_streams(self):
        self.write("task/helper.py", "WORD = 'blå'")
        source = f"""from __future__ import annotations
import dataclasses, os, sys
@dataclasses.dataclass
class Row:
    word: str
{RUN}os.chdir("/")
    import helper
    print("out"), print("err", file=sys.stderr)
    context = flow.context
    return {{**inputs, **vars(Row(helper.WORD)), "at": str(context.artifacts_dir), "name": context.automation_name}}
"""
        outcome, done = self.start(source, inputs={"n": [1]}, automation_name="nightly")
        result = {"n": [1], "word": "blå", "at": str(self.folder / "out"), "name": "nightly"}
        self.assertEqual(
            (outcome, done.stdout, done.stderr), ({"ok": True, "result": result}, "out\n", "err\n")
        )

    def test_validate_does_not_call_the_task(self):
        self.assertEqual(self.start(f"{RUN}1 / 0", "validate")[0], {"ok": True, "result": {}})

    def test_a_task_that_cannot_be_loaded_is_invalid(self):
        cases = [
            ("\ndef run(:", "SyntaxError: ", 2),
            ("\n\nimport absent", "ModuleNotFoundError: No module named 'absent'", 3),
            ("raise SystemExit", "the task called sys.exit()", 1),
            ("run = 1", "task.py defines no function run(flow, inputs)", None),
            (f"async {RUN}pass", "is async", None),
            ("def run(flow): pass", "too many positional arguments", None),
            ("def run(flow, inputs, *, more): pass", "'more'", None),
        ]
        self.check_failures("invalid", "validate", cases)
        self.assertEqual(self.start("def run(:")[0]["kind"], "invalid")

    def test_a_task_that_goes_wrong_has_failed(self):
        cases = [
            (f"import json\n{RUN}json.loads('')", "JSONDecodeError: Expecting value", 3),
            (f"{RUN}raise ValueError('two\\nlines \\ud800')", "ValueError: two lines \\ud800", 2),
            (f"import sys\n{RUN}sys.stderr.close(), sys.exit(0)", "the task called sys.exit(0)", 3),
            (f"{RUN}raise KeyboardInterrupt", "KeyboardInterrupt", 2),
            (f"{RUN}pass", "the task returned None, and must return a dict", None),
            (f"{RUN}return {{'a': {{1}}}}", "is not JSON: Object of type set", None),
            (f"{RUN}return {{'a': float('nan')}}", "is not JSON: Out of range float", None),
            (f"{RUN}return {{'a': '\\ud800'}}", "is not JSON", None),
        ]
        self.check_failures("failed", "run", cases)

    def test_the_place_is_the_innermost_in_the_folder(self):
        helper = self.write("task/helper.py", "def fail():\n\n    {}['key']")
        outcome, done = self.start(f"import helper\n{RUN}helper.fail()")
        failure = {"message": "KeyError: 'key'", "file": str(helper), "line": 3, **NO_CODES}
        self.assertEqual(outcome, {"ok": False, "kind": "failed", **failure})
        self.assertIn('task.py", line 3, in run', done.stderr)

    def test_codes_come_from_the_error_and_its_causes(self):
        handled = f"{RUN}try: flow.html()\n    except Exception as error: raise RuntimeError('no page')"
        for source, codes in [
            (f"{RUN}flow.browser.html()", ["NO_ACTIVE_TAB", "run firn open URL", None, None]),
            (f"{handled} from error", ["NO_ACTIVE_TAB", "run browser-cli open URL", "NO_ACTIVE_TAB", 75]),
            (handled, [None, None, None, None]),
        ]:
            outcome, _ = self.start(source)
            self.assertEqual([outcome[key] for key in NO_CODES], codes)

    def test_a_thread_that_never_ends_does_not_hold_the_process(self):
        source = f"import threading\n{RUN}threading.Thread(target=threading.Event().wait).start(); print('out'); 1 / 0"
        outcome, done = self.start(source)
        self.assertEqual((outcome["kind"], done.stdout), ("failed", "out\n"))
