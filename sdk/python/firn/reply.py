"""What a command returns."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Generic, TypeVar, cast

Result = TypeVar("Result")


class Reply(dict[str, Any], Generic[Result]):
    """A command's data, as `firn --json` prints it."""

    text: str
    """What the command line would print."""
    tab: str | None
    """The tab that the command used."""
    notices: list[str]
    """What happened since the agent's last command, such as the loss of its tabs."""

    @property
    def data(self) -> Result:
        """The same dict, with the type that `firn.results` gives this command's result."""
        return cast(Result, self)

    @classmethod
    def from_wire(cls, answer: Mapping[str, Any]) -> Reply[Result]:
        reply: Reply[Result] = cls(answer["data"] or {})
        reply.text = answer["text"]
        reply.tab = answer.get("tab")
        reply.notices = [text for _, text in answer["notices"]]
        return reply
