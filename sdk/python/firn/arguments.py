"""From Python's values to a request's JSON."""

from __future__ import annotations

import json
import keyword
import math
import os
from collections.abc import Mapping, Sequence
from typing import Any, Union

from firn.errors import FirnError

StrPath = Union[str, "os.PathLike[str]"]

# The daemon stops reading here, and would seem to have died.
_LARGEST_REQUEST = 32 << 20
_LONGEST_TIMEOUT = 24 * 60 * 60


def as_list(given: StrPath | Sequence[StrPath] | None) -> Sequence[StrPath] | None:
    """Lets one item stand for a list of one."""
    return [given] if isinstance(given, (str, os.PathLike)) else given


def named(args: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments that were given, under the catalog's names: `in_` is `in`."""
    return {
        name[:-1] if name.endswith("_") and keyword.iskeyword(name[:-1]) else name: value
        for name, value in args.items()
        if value is not None
    }


def milliseconds(timeout: float | None) -> int | None:
    if timeout is None:
        return None
    if not (isinstance(timeout, (int, float)) and 0 <= timeout <= _LONGEST_TIMEOUT):
        raise FirnError("INVALID_INPUT", f"the timeout is {timeout!r}", "give seconds, up to 24 hours")
    return math.ceil(timeout * 1000)


def names_secret(args: Mapping[str, Any]) -> bool:
    """Whether the call or a step of it does. What is malformed is left for the daemon to refuse."""
    steps = args["steps"] if isinstance(args.get("steps"), Sequence) else []
    inner = [step.get("args") for step in steps if isinstance(step, Mapping)]
    return any(isinstance(one, Mapping) and one.get("secret") is not None for one in [args, *inner])


def encode(request: Mapping[str, Any]) -> bytes:
    try:
        line = json.dumps(request, allow_nan=False, ensure_ascii=False, default=_plain).encode() + b"\n"
    except (TypeError, ValueError) as cause:
        hint = "give text, numbers, paths, lists and dicts"
        raise FirnError("INVALID_INPUT", f"an argument is not JSON: {cause}", hint) from None
    if len(line) > _LARGEST_REQUEST:
        raise FirnError("INVALID_INPUT", f"the request has {len(line)} bytes", "send at most 32 MB")
    return line


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence) and not isinstance(value, (bytes, bytearray)):
        return list(value)
    raise TypeError(f"it holds a value of type {type(value).__name__}")
