"""browser-cli's functions that check, load and run a task."""

import io
import json
import pickle
import sys
from unittest import mock

import support
from browser_cli import errors, task_runtime
from browser_cli.task_runtime.errors import TaskEntrypointError, TaskMetadataError


class EntrypointTest(support.Case):
    def setUp(self):
        super().setUp()
        self.stack.enter_context(mock.patch.object(sys, "path", list(sys.path)))

    def test_metadata_from_windows_editors_reads_like_clean_metadata(self):
        self.write("task.py", "\ufeffdef run(flow, inputs):\r\n    return {}\r\n")
        text = json.dumps(support.metadata(), indent=2, ensure_ascii=False).replace("\n", "\r\n")
        for mark in ("", "\ufeff"):
            for encoding in ("utf-8", "utf-16-le", "utf-16-be"):
                self.write("task.meta.json", (mark + text).encode(encoding))
                self.assertEqual(task_runtime.validate_task_dir(self.folder), support.metadata())

    def test_a_broken_folder_is_refused_with_the_file(self):
        for name, content, kind, cause in [
            ("other", "", TaskEntrypointError, "there is no file"),
            ("task.py", "", TaskMetadataError, "cannot read"),
            ("task.meta.json", "{", TaskMetadataError, "task.meta.json is not JSON"),
            (
                "task.meta.json",
                json.dumps(support.metadata()),
                TaskEntrypointError,
                "defines no function run",
            ),
        ]:
            self.write(name, content)
            self.assertIn(cause, self.error_of(kind, task_runtime.validate_task_dir, self.folder).message)

    def test_faulty_metadata_is_refused_with_the_field(self):
        for metadata, fault in [
            ([], "it must be a JSON object"),
            (
                {"task": {}, "environment": {}, "success_path": {}, "failures": []},
                "it lacks recovery_hints, knowledge",
            ),
            (support.metadata(task="x"), "task must be an object"),
            (support.metadata(task={"id": "a", "name": " "}), "task.name must be text that is not empty"),
            (support.metadata(failures={}), "failures must be an array"),
        ]:
            error = self.error_of(
                TaskMetadataError, task_runtime.validate_task_metadata, metadata, source="m.json"
            )
            self.assertEqual((error.message, error.exit_code), (f"m.json: {fault}", 2))

    def test_set_wins_over_json_and_stays_text(self):
        parse = task_runtime.parse_input_overrides
        self.assertEqual(parse(["a=1", "b=x=y"], '{"a": 0, "c": 2}'), {"a": "1", "b": "x=y", "c": 2})
        self.assertEqual(parse(None, None), {})
        for pairs, text in [(["a"], None), ([], "[]"), ([], "{")]:
            self.error_of(errors.InvalidInputError, parse, pairs, text)

    def test_a_task_runs_in_this_process(self):
        source = "def main(flow, inputs, more=1):\n    print('hello')\n    return {'flow': flow, **inputs}"
        path, output, client = (
            self.write("task.py", source),
            io.StringIO(),
            task_runtime.BrowserCliTaskClient(),
        )
        result = task_runtime.run_task_entrypoint(
            task_path=path,
            entrypoint="main",
            inputs={"a": 1},
            artifacts_dir=self.folder / "out",
            automation_name="nightly",
            client=client,
            stdout_handle=output,
        )
        context = task_runtime.FlowContext(path, self.folder, self.folder / "out", None, "nightly")
        self.assertEqual((result["a"], result["flow"].context, result["flow"].client), (1, context, client))
        self.assertEqual(output.getvalue(), "hello\n")

    def test_a_task_can_raise_and_pickle_the_errors(self):
        error = pickle.loads(pickle.dumps(errors.OperationFailedError("no", error_code="MINE")))
        self.assertEqual((str(error), error.error_code, error.exit_code), ("no", "MINE", 75))
        self.assertEqual(errors.EmptyContentError().exit_code, 66)
