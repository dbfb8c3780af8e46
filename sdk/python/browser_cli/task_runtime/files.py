"""Reading a task's JSON files."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from browser_cli.task_runtime.errors import TaskMetadataError


def read_json(path: Path) -> Any:
    try:
        # Given bytes, json detects UTF-16 and a byte order mark.
        return json.loads(path.read_bytes())
    except OSError as cause:
        raise TaskMetadataError(f"cannot read {path}: {cause.strerror}") from None
    except ValueError as cause:
        raise TaskMetadataError(f"{path} is not JSON: {cause}") from None
