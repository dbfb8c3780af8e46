"""What a command returns."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any


class Reply(dict[str, Any]):
    """A command's data, as `firn --json` prints it."""

    text: str
    """What the command line would print."""
    tab: str | None
    """The tab that the command used."""
    notices: list[str]
    """What happened since the agent's last command, such as the loss of its tabs."""

    @classmethod
    def from_wire(cls, answer: Mapping[str, Any]) -> Reply:
        reply = cls(answer["data"] or {})
        reply.text = answer["text"]
        reply.tab = answer.get("tab")
        reply.notices = answer.get("notices", [])
        return reply
