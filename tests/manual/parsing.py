"""Checks that the firn commands of `sh` blocks parse, without carrying any of them out."""

import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from pages import Block, Failure, Page

TOKEN = re.compile(
    r"""(?P<comment>\#.*)
      | (?P<redirection>\d?[<>]+&?\s*[^\s;&|]+)
      | (?P<separator>[;&|]+)
      | (?:'[^']*'|"(?:\\.|[^"\\])*"|\$\([^)]*\)|\\.|[^\s;&|<>])+""",
    re.VERBOSE,
)


def firn_calls(line: str) -> list[list[str]]:
    """The arguments of each call of firn in a line of shell. Nothing in them is expanded."""
    calls: list[list[str]] = [[]]
    for token in TOKEN.finditer(line):
        if token["separator"]:
            calls.append([])
        elif not token.lastgroup and (calls[-1] or not re.match(r"\w+=", token[0])):
            calls[-1].append(" ".join(shlex.split(token[0])))
    # `firn browser-cli` has a parser of its own, which `--timeout never` would not stop.
    return [call[1:] for call in calls if call[:1] == ["firn"] and call[1:2] != ["browser-cli"]]


def disarmed(arguments: list[str]) -> list[str]:
    """firn reads the timeout after all else has parsed and before it does anything, so a bad one stops it.

    The flag goes first, where nothing can take it for a value. A later one would win, so it is spoiled too.
    """
    spoiled = ["--timeout", "never"]
    for word in arguments:
        if word.startswith("--timeout="):
            spoiled.append("--timeout=never")
        else:
            spoiled.append("never" if spoiled[-1] == "--timeout" else word)
    return spoiled


def refusal(firn: Path, arguments: list[str]) -> str | None:
    with tempfile.TemporaryDirectory() as home:
        outcome = subprocess.run(
            [firn, *disarmed(arguments)],
            cwd=home,
            env={"HOME": home, "FIRN_HOME": home, "PATH": home},
            input="",
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
    said = outcome.stdout + outcome.stderr
    # Only help and the version, which are printed before the timeout is read, can succeed.
    return (
        None if outcome.returncode == 0 or re.search(r'never\\?" is not a duration', said) else said.strip()
    )


def joined_lines(block: Block) -> Iterator[tuple[int, str]]:
    start = ""
    for number, line in block.lines():
        if line.endswith("\\"):
            start += line[:-1]
        else:
            yield number, start + line
            start = ""


def unparsed_commands(page: Page, firn: Path) -> Iterator[Failure]:
    blocks = [block for block in page.blocks if block.language == "sh"]
    for number, line in (pair for block in blocks for pair in joined_lines(block)):
        try:
            calls = firn_calls(line) if "firn " in line else []
        except ValueError as error:
            yield Failure(number, f"{line}\n{error}")
            continue
        for arguments in calls:
            if said := refusal(firn, arguments):
                yield Failure(number, f"firn {shlex.join(arguments)}\n{said}")
