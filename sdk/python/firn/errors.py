"""The one exception that the SDK raises."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any


class FirnError(Exception):
    """A failed command: a code such as `TARGET_DISABLED`, the cause, the next step, and facts for programs."""

    def __init__(self, code: str, message: str, hint: str, details: Any = None) -> None:
        # Pickle rebuilds an exception from these, as when it leaves a worker process.
        super().__init__(code, message, hint, details)
        self.code = code
        self.message = message
        self.hint = hint
        self.details = details

    def __str__(self) -> str:
        return f"{self.code}: {self.message}. Next: {self.hint}"

    @classmethod
    def from_wire(cls, error: Mapping[str, Any]) -> FirnError:
        return cls(error["code"], error["message"], error["hint"], error.get("details"))
