"""A task's files: reading JSON, and placing artifacts."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from browser_cli.task_runtime.errors import TaskMetadataError, TaskRuntimeError
from firn.arguments import StrPath


def read_json(path: Path) -> Any:
    try:
        # Given bytes, json detects UTF-16 and a byte order mark.
        return json.loads(path.read_bytes())
    except OSError as cause:
        raise TaskMetadataError(f"cannot read {path}: {cause.strerror}") from None
    except ValueError as cause:
        raise TaskMetadataError(f"{path} is not JSON: {cause}") from None


def artifact_path(folder: Path, relative_path: StrPath) -> Path:
    """Where the artifact goes, with its parents made. Neither `..` nor a link leads out of the folder."""
    folder = folder.resolve()
    path = (folder / relative_path).resolve()
    if folder not in path.parents:
        raise TaskRuntimeError(f"the artifact {str(relative_path)!r} is not a file inside {folder}")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
