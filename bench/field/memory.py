"""All that the agent knows of the page: the outputs that firn has printed since the document came."""

from field.lines import NEW_DOCUMENT, Line, parse
from field.target import Target


class Memory:
    def __init__(self) -> None:
        self.outputs: list[list[Line]] = []
        self.document = 0
        """The first output that is about the current document."""
        self.closed: set[str] = set()
        """Refs in menus and dialogs that the agent knows it has left."""

    def now(self) -> int:
        """The number that the next output gets."""
        return len(self.outputs)

    def learn(self, output: str) -> None:
        *earlier, current = NEW_DOCUMENT.split(output)
        if earlier:
            self.document = self.now()
        self.outputs.append(parse(current))
        self.closed -= {line.ref for line in self.outputs[-1]}

    def ref(self, target: Target, since: int = 0) -> str | None:
        """The newest ref that any output gave for the target."""
        lines = (target.among(output) for output in reversed(self.outputs[max(since, self.document) :]))
        return next((line.ref for line in lines if line and line.ref not in self.closed), None)

    def has_seen(self, text: str, since: int) -> bool:
        return any(line.holds(text) for output in self.outputs[since:] for line in output)
