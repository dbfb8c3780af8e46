"""What the runner says of the exception that ended a task."""

from __future__ import annotations

import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from browser_cli.errors import BrowserCliError
from firn.errors import FirnError

_LONGEST_MESSAGE = 1000
_SDK = [Path(__file__).parent, Path(__file__).parent.with_name("browser_cli")]

_Error = TypeVar("_Error", bound=BaseException)


def describe(error: BaseException, task_path: Path | None) -> dict[str, Any]:
    file, line = _place(error, task_path)
    ours, theirs = _cause(error, FirnError), _cause(error, BrowserCliError)
    return {
        "message": _one_line(_message(error)),
        "file": file,
        "line": line,
        "code": ours.code if ours else None,
        "hint": ours.hint if ours else None,
        "error_code": theirs.error_code if theirs else None,
        "exit_code": theirs.exit_code if theirs else None,
    }


def print_traceback(error: BaseException, task_path: Path | None) -> None:
    """From the task's first frame on: the runner's own are of no use to its author."""
    frames = error.__traceback__
    while frames and not _is_in_task(frames.tb_frame.f_code.co_filename, task_path):
        frames = frames.tb_next
    if frames is None and isinstance(error, BrowserCliError):
        return
    # The task may have closed the stream, and its result must still be written.
    with suppress(AttributeError, OSError, ValueError):
        traceback.print_exception(type(error), error, frames, file=sys.stderr)


def _message(error: BaseException) -> str:
    if isinstance(error, (FirnError, BrowserCliError)):
        return str(error.message)
    if isinstance(error, SystemExit):
        return f"the task called sys.exit({'' if error.code is None else repr(error.code)})"
    name = type(error).__name__
    try:
        text = str(error.msg if isinstance(error, SyntaxError) else error)
    except Exception:  # noqa: BLE001 - __str__ is the task's code
        text = ""
    return f"{name}: {text}" if text else name


def _one_line(text: str) -> str:
    line = " ".join(text.encode(errors="backslashreplace").decode().split())
    return line if len(line) <= _LONGEST_MESSAGE else f"{line[:_LONGEST_MESSAGE]}…"


def _place(error: BaseException, task_path: Path | None) -> tuple[str | None, int | None]:
    places: list[tuple[str, int | None]] = [
        (frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    # A file that does not compile has no frame.
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
    own = [place for place in places if _is_in_task(place[0], task_path)]
    return own[-1] if own else (None, None)


def _is_in_task(file: str, task_path: Path | None) -> bool:
    path = Path(file)
    if task_path is None or not path.is_relative_to(task_path.parent):
        return False
    # A virtual environment or firn's home may lie inside the task's folder.
    is_library = "site-packages" in path.relative_to(task_path.parent).parts
    return not is_library and not any(path.is_relative_to(package) for package in _SDK)


def _cause(error: BaseException, kind: type[_Error]) -> _Error | None:
    """Follows only `raise … from`. An error that merely happened inside a handler has another cause."""
    seen: set[int] = set()
    link: BaseException | None = error
    while link is not None and id(link) not in seen:
        if isinstance(link, kind):
            return link
        seen.add(id(link))
        link = link.__cause__
    return None
