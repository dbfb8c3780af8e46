"""How a journey describes a control, and which line of one output that is."""

import re
from dataclasses import dataclass

from field.lines import Line

ROWS = {"row", "listitem", "article", "treeitem"}
LINES_AFTER_A_LABEL = 12


@dataclass(frozen=True)
class Target:
    role: str
    """One role, or several joined by `|`."""
    name: str | None = None
    """The whole name, in which `*` stands for any text."""
    state: str = ""
    """A part of its states, such as the hint of an icon."""
    near: str = ""
    """Text in its row or card, or before it if the page marks none."""
    after: str = ""
    """Text that comes before it, such as a label that is not tied to it."""
    before: str = ""
    """Text in the line that follows it."""
    around: str = ""
    """Text in it, for one without a name."""
    last: bool = False
    """Of several, the last is meant and not the first."""

    def __str__(self) -> str:
        given = [f"{key}={value!r}" for key, value in vars(self).items() if value and key != "role"]
        return " ".join([self.role, *given])

    def words(self) -> str:
        """What one would search the page for."""
        name = max((self.name or "").split("*"), key=len)
        return self.near or name or self.after or self.before or self.around or self.state

    def fits(self, line: Line) -> bool:
        pattern = ".*".join(map(re.escape, ("*" if self.name is None else self.name).split("*")))
        is_named = re.fullmatch(pattern, line.name, re.DOTALL)
        return bool(line.ref and line.role in self.role.split("|") and is_named and self.state in line.states)

    def among(self, lines: list[Line]) -> Line | None:
        found = [line for line in lines if self.fits(line)]
        if text := self.near or self.after or self.before or self.around:
            placed = (self.beside(line, lines, found) for line in lines if line.holds(text))
            found = [line for line in placed if line]
        # While a dialog is open, its controls are the ones meant.
        found = [line for line in found if any("dialog" in one.role for one in line.lineage())] or found
        return found[-1 if self.last else 0] if found else None

    def beside(self, anchor: Line, lines: list[Line], found: list[Line]) -> Line | None:
        place = lines.index(anchor)
        row = next((one for one in anchor.lineage() if one.role in ROWS), None)
        if self.around:
            places = anchor.lineage()
        elif self.before:
            places = lines[:place][-1:]
        elif self.near and row:
            places = [line for line in lines if row in line.lineage()]
        else:
            places = lines[place : place + LINES_AFTER_A_LABEL]
        return next((line for line in places if line in found), None)


def button(name: str) -> Target:
    return Target("button", name)


def link(name: str) -> Target:
    return Target("link", name)


def textbox(name: str) -> Target:
    return Target("textbox|searchbox", name)
