"""Reads firn's plain output as a model would: lines with a role, perhaps a name and a ref, and what encloses them."""

import json
import re
from dataclasses import dataclass

QUOTED = r'"(?:[^"\\]|\\.)*"'
LINE = re.compile(rf"(?:[+~] )?( *)([a-z]+)(?: ({QUOTED}))?(?: (@e\d+))?(.*)")
MENTION = re.compile(rf"([a-z]+)(?: ({QUOTED}))? (@e\d+)((?: \[[^]]*\])*)")
NEW_DOCUMENT = re.compile(r'^(?:url|t\d+) \S+ \d{3}\b(?: ".*)?', re.MULTILINE)


@dataclass(eq=False)
class Line:
    role: str
    name: str
    ref: str
    states: str
    depth: int = 0
    parent: "Line | None" = None

    def holds(self, text: str) -> bool:
        return text in self.name or text in self.states

    def lineage(self) -> list["Line"]:
        """This line, and then those around it from the inside out."""
        return [self, *(self.parent.lineage() if self.parent else [])]


def parse(output: str) -> list[Line]:
    """What the output says is on the page. What went, what is folded and the echo of an action are left out."""
    lines: list[Line] = []
    for text in output.splitlines():
        if text.startswith("- "):
            continue
        if line := page_line(text):
            before = lines[-1].lineage() if lines else []
            line.parent = next((one for one in before if one.depth < line.depth), None)
            lines.append(line)
        else:
            mentions = MENTION.findall(text)
            lines += [Line(role, unquote(name), ref, states) for role, name, ref, states in mentions]
    return [line for line in lines if line.role != "folded"]


def page_line(text: str) -> Line | None:
    match = LINE.fullmatch(text)
    if not match:
        return None
    indent, role, name, ref, rest = match.groups("")
    is_echo = role.endswith("ed") and role not in ("folded", "feed")
    is_prose = not name and not ref and rest and not rest.startswith(" [")
    return None if is_echo or is_prose else Line(role, unquote(name), ref, rest, len(indent))


def unquote(quoted: str) -> str:
    return str(json.loads(quoted)) if quoted else ""
