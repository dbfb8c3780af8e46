"""Reads a Markdown page: its fenced blocks, the commands in them, and the prose around them."""

import re
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

FENCE = re.compile(r"^ *(`{3,})([^`\n]*)\n(.*?)^ *\1`* *$", re.MULTILINE | re.DOTALL)


class Failure(Exception):
    """A fault of a page, at a line of it."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(f"{line}: {message}")


@dataclass(frozen=True)
class Block:
    line: int = field(compare=False)
    language: str
    # The file that the block is written to.
    title: str | None
    text: str

    def lines(self) -> list[tuple[int, str]]:
        return list(enumerate(self.text.splitlines(), self.line + 1))


@dataclass
class Command:
    line: int
    text: str
    output: list[str] = field(default_factory=list)
    status: int = 0


class Page:
    def __init__(self, path: Path) -> None:
        self.path = path
        text = path.read_text("utf-8")
        self.blocks = [read_block(fence) for fence in FENCE.finditer(text)]
        # Blocks become empty lines, so that line numbers still hold.
        self.prose = FENCE.sub(lambda fence: "\n" * fence[0].count("\n"), text)

    def runnable(self) -> list[Block]:
        return [block for block in self.blocks if block.title or block.language == "console"]

    def starts_with_example(self) -> bool:
        heading = re.search(r"^## ", self.prose, re.MULTILINE)
        return bool(self.blocks) and (not heading or self.blocks[0].line < line_of(heading))


def line_of(found: re.Match[str]) -> int:
    return found.string.count("\n", 0, found.start()) + 1


def read_block(fence: re.Match[str]) -> Block:
    title = re.search(r'title="([^"]+)"', fence[2])
    language = fence[2].strip().partition(" ")[0]
    return Block(line_of(fence), language, title[1] if title else None, textwrap.dedent(fence[3]))


def commands(block: Block) -> list[Command]:
    """The commands of a `console` block, each with the output and exit status that the page shows."""
    found: list[Command] = []
    for number, line in block.lines():
        if found and not found[-1].output and found[-1].text.endswith("\\"):
            found[-1].text += f"\n{line}"
        elif line.startswith("$ "):
            found.append(Command(number, line[2:]))
        elif not found:
            raise Failure(number, "a console block must start with `$ `")
        elif status := re.fullmatch(r"\[exit (\d+)\]", line):
            found[-1].status = int(status[1])
        else:
            found[-1].output.append(line)
    return found
