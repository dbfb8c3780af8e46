"""Loading a task's function, and calling it."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import inspect
import json
import sys
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import Any, TextIO, cast

from browser_cli.task_runtime.client import BrowserCliTaskClient
from browser_cli.task_runtime.errors import TaskEntrypointError, TaskMetadataError
from browser_cli.task_runtime.files import read_json
from browser_cli.task_runtime.flow import Flow
from browser_cli.task_runtime.models import FlowContext, validate_task_metadata

Entrypoint = Callable[..., dict[str, Any]]


def parse_input_overrides(pairs: list[str] | None, inputs_json: str | None) -> dict[str, Any]:
    """The inputs of `--inputs-json`, under those of each `--set KEY=VALUE`, whose values stay text."""
    try:
        inputs = json.loads((inputs_json or "{}").encode())
    except ValueError as cause:
        raise TaskMetadataError(f"--inputs-json is not JSON: {cause}") from None
    if not isinstance(inputs, dict):
        raise TaskMetadataError("--inputs-json must be an object")
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not equals:
            raise TaskMetadataError(f"--set takes KEY=VALUE, and not {pair!r}")
        inputs[key] = value
    return inputs


def validate_task_dir(task_dir: Path) -> dict[str, Any]:
    """Checks the metadata and imports `task.py`, which runs its top level. Returns the metadata."""
    task_path, meta_path = _existing(Path(task_dir, "task.py")), Path(task_dir, "task.meta.json")
    metadata = validate_task_metadata(read_json(meta_path), source=str(meta_path))
    load_task_entrypoint(task_path, "run")
    return metadata


def load_task_entrypoint(task_path: Path, entrypoint: str) -> Entrypoint:
    path = _existing(Path(task_path).absolute())
    function = getattr(_import(path), entrypoint, None)
    if not callable(function):
        raise TaskEntrypointError(f"{path.name} defines no function {entrypoint}(flow, inputs)")
    if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        raise TaskEntrypointError(f"{entrypoint} in {path.name} is async, and must be a plain function")
    try:
        inspect.signature(function).bind("flow", "inputs")
    except TypeError as cause:
        message = f"{entrypoint} in {path.name} cannot be called with (flow, inputs): {cause}"
        raise TaskEntrypointError(message) from None
    return cast(Entrypoint, function)


def run_task_entrypoint(
    *,
    task_path: Path,
    entrypoint: str,
    inputs: dict[str, Any],
    artifacts_dir: Path,
    automation_path: Path | None = None,
    automation_name: str | None = None,
    client: BrowserCliTaskClient | None = None,
    stdout_handle: TextIO | None = None,
    stderr_handle: TextIO | None = None,
) -> dict[str, Any]:
    """Runs a task in this process, and returns its result."""
    function = load_task_entrypoint(task_path, entrypoint)
    task_path = Path(task_path)
    context = FlowContext(task_path, task_path.parent, Path(artifacts_dir), automation_path, automation_name)
    with redirect_stdout(stdout_handle or sys.stdout), redirect_stderr(stderr_handle or sys.stderr):
        return call_entrypoint(function, Flow(client=client, context=context), inputs)


def call_entrypoint(function: Entrypoint, flow: Flow, inputs: dict[str, Any]) -> dict[str, Any]:
    result: object = function(flow, inputs)
    if not isinstance(result, dict):
        returned = "None" if result is None else f"a value of type {type(result).__name__}"
        raise TaskEntrypointError(f"the task returned {returned}, and must return a dict")
    return result


def _existing(task_path: Path) -> Path:
    if not task_path.is_file():
        raise TaskEntrypointError(f"there is no file {task_path}")
    return task_path


def _import(path: Path) -> ModuleType:
    # The folder stays on the path, since a function may import a sibling long after this.
    if str(path.parent) not in sys.path:
        sys.path.insert(0, str(path.parent))
    loader = importlib.machinery.SourceFileLoader(f"browser_cli_task_{path.stem}", str(path))
    spec = importlib.machinery.ModuleSpec(loader.name, loader, origin=str(path))
    spec.has_location = True
    # Dataclasses and pickle look a class's module up by its name.
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module
