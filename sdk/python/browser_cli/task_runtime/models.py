"""The plain data of a task: its context, its snapshots and its metadata."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

from browser_cli.task_runtime.errors import TaskMetadataError
from firn.flow import FlowContext as FlowContext  # noqa: PLC0414 - browser-cli has it in this module

_SECTIONS = ("task", "environment", "success_path", "recovery_hints", "failures", "knowledge")


@dataclass(frozen=True)
class SnapshotRef:
    ref: str
    role: str
    name: str | None = None
    nth: int | None = None
    text_content: str | None = None
    interactive: bool = False
    parent_ref: str | None = None
    frame_path: tuple[int, ...] = ()


def _snapshot_ref(summary: dict[str, Any]) -> SnapshotRef:
    given = {one.name: summary[one.name] for one in fields(SnapshotRef) if summary.get(one.name) is not None}
    given.setdefault("role", "")
    given["frame_path"] = tuple(given.get("frame_path", ()))
    return SnapshotRef(**given)


@dataclass(frozen=True)
class SnapshotResult:
    page_id: str
    snapshot_id: str
    tree: str
    refs: tuple[SnapshotRef, ...]

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> SnapshotResult:
        page_id, snapshot_id, tree = (payload.get(key) or "" for key in ("page_id", "snapshot_id", "tree"))
        refs = tuple(map(_snapshot_ref, payload.get("refs_summary") or ()))
        return cls(page_id, snapshot_id, tree or "(empty)", refs)

    def find_ref(self, *, role: str, name: str, nth: int = 0) -> str:
        """The ref of the element with exactly this role and name. `nth` counts from 0 among several."""
        found = [one for one in self.refs if (one.role, one.name) == (role, name)]
        if 0 <= nth < len(found):
            return found[nth].ref
        how_many = f"{len(found)} of {role} {name!r}, so none with nth={nth}"
        raise TaskMetadataError(f"the snapshot has {how_many if found else f'no {role} {name!r}'}")


def validate_task_metadata(payload: dict[str, Any], *, source: str) -> dict[str, Any]:
    """Returns the metadata if it is sound. `source` names its file in the error."""
    fault = _fault(payload)
    if fault:
        raise TaskMetadataError(f"{source}: {fault}")
    return payload


def _fault(metadata: object) -> str | None:
    if not isinstance(metadata, dict):
        return "it must be a JSON object"
    if absent := [section for section in _SECTIONS if section not in metadata]:
        return f"it lacks {', '.join(absent)}"
    if not isinstance(metadata["task"], dict):
        return "task must be an object"
    for key in ("id", "name", "goal"):
        text = metadata["task"].get(key)
        if not (isinstance(text, str) and text.strip()):
            return f"task.{key} must be text that is not empty"
    return None if isinstance(metadata["failures"], list) else "failures must be an array"
