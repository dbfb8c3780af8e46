"""Runs a page's `console` blocks, and compares what they print with what the page shows."""

import difflib
import re
import shutil
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from pages import Command, Failure, Page, commands
from ports import Ports, answers
from shell import PATIENCE_SECONDS, Shell

LEFT_BY_RUNS = shutil.ignore_patterns(".firn", "__pycache__", "certificates", "node_modules")


def line_pattern(expected: str) -> str:
    return ".*".join(map(re.escape, expected.rstrip().split("…")))


def matches(expected: list[str], output: str) -> bool:
    """`…` stands for any text within a line, and alone on a line for any number of lines."""
    lines = "\n".join(expected).rstrip().splitlines()
    pattern = "".join(r"(?:.*\n)*?" if line.strip() == "…" else line_pattern(line) + "\n" for line in lines)
    actual = "".join(f"{line.rstrip()}\n" for line in output.rstrip().splitlines())
    return not lines or bool(re.fullmatch(pattern, actual))


def difference(expected: list[str], output: str) -> str:
    """A diff in which a line with `…` counts as unchanged if it matches."""
    actual = output.rstrip().splitlines()

    def filled_in(line: str) -> str:
        fitting = (other for other in actual if re.fullmatch(line_pattern(line), other.rstrip()))
        return line if line.strip() == "…" else next(fitting, line)

    shown = [filled_in(line) for line in expected]
    return "\n".join(difflib.unified_diff(shown, actual, "the page", "the output", lineterm="", n=100))


def eventually(holds: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True


def run_command(shell: Shell, ports: Ports, command: Command) -> None:
    def output() -> str:
        return ports.swap_back(shell.output())

    def failure(message: str) -> Failure:
        return Failure(command.line, f"$ {command.text}\n{message}")

    status = shell.run(ports.swap(command.text))
    if status is None:
        raise failure(f"ended the shell, or did not end in {PATIENCE_SECONDS} s:\n{output()}")
    if re.search(r"&\s*(#.*)?$", command.text):
        port = ports.first_in(command.text)
        if port and not eventually(lambda: answers(port)):
            raise failure(f"did not open its port:\n{output()}")
        eventually(lambda: matches(command.output, output()))
    if status != command.status:
        raise failure(f"exited with {status}, not {command.status}:\n{output()}")
    if not matches(command.output, output()):
        raise failure(difference(command.output, output()))


def copy_examples(source: Path, copy: Path, ports: Ports) -> None:
    shutil.copytree(source, copy, ignore=LEFT_BY_RUNS)
    for path in filter(Path.is_file, copy.rglob("*")):
        with suppress(UnicodeDecodeError):
            path.write_bytes(ports.swap(path.read_bytes().decode()).encode())


def run_examples(page: Page, firn: Path, examples: Path) -> None:
    """Raises at the first failure, since later commands build on earlier ones."""
    blocks = page.runnable()
    if all(block.title for block in blocks):
        return
    with ExitStack() as cleanup:
        ports = Ports(cleanup, "".join(block.text for block in blocks))
        shell = Shell(cleanup, firn)
        copy_examples(examples, shell.folder / "examples", ports)
        for block in blocks:
            if block.title:
                path = (shell.folder / block.title).resolve()
                if not path.is_relative_to(shell.root):
                    raise Failure(block.line, f"{block.title} is outside the working folder")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(ports.swap(block.text), "utf-8")
            else:
                for command in commands(block):
                    run_command(shell, ports, command)
