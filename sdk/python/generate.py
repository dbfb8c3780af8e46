"""Writes firn/commands.py and firn/results.py from the binary's catalog. `cargo xtask generate` runs it.

It lays the code out as Ruff would, so that the test for drift needs no formatter.
"""

from __future__ import annotations

import json
import keyword
import os
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import result_types

PACKAGE = Path(__file__).parent / "firn"
WIDTH = 110
INDENT = "    "
SCALARS = {"string": "str", "boolean": "bool", "integer": "int", "number": "float"}
# A schema does not tell a file's path from other text.
PATHS = {"path", "paths", "folder", "body_file", "save", "current", "diff"}
MOST_INLINE_CHOICES = 5
COMMON = ["timeout: float | None = None", "tab: str | None = None"]

HEAD = '''\
"""A method for each command of the catalog. Written by generate.py; a test keeps it current."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from firn.arguments import StrPath, as_list
from firn.reply import Reply

if TYPE_CHECKING:
    from firn import results
'''

CLASS = '''\
class Commands(ABC):
    """Each method also takes `timeout`, in seconds, and `tab`, to use another than the current one."""

    @abstractmethod
    def call(
        self, command: str, /, *, timeout: float | None = None, tab: str | None = None, **args: Any
    ) -> Reply[Any]: ...
'''


@dataclass
class Parameter:
    name: str
    declaration: str
    value: str
    help: str


def identifier(name: str) -> str:
    name = name.replace("-", "_").replace(" ", "_")
    return f"{name}_" if keyword.iskeyword(name) else name


def bracketed(opening: str, items: list[str], closing: str, depth: int) -> str:
    """On one line if that fits, and else an item a line."""
    margin = INDENT * depth
    line = f"{margin}{opening}{', '.join(items)}{closing}"
    if len(line) <= WIDTH:
        return line
    return "\n".join([margin + opening, *(f"{margin}{INDENT}{item}," for item in items), margin + closing])


def kind_of(schema: dict[str, Any]) -> str | None:
    """The JSON type, if there is just one beside null."""
    kinds = schema.get("type", [])
    kinds = [kind for kind in ([kinds] if isinstance(kinds, str) else kinds) if kind != "null"]
    return kinds[0] if len(kinds) == 1 else None


def takes_words(schema: dict[str, Any]) -> bool:
    return kind_of(schema) == "array" and kind_of(schema.get("items", {})) == "string"


def annotation(command: str, name: str, schema: dict[str, Any], aliases: list[str]) -> str:
    kind = kind_of(schema)
    choices = [json.dumps(choice) for choice in schema.get("enum", []) if choice is not None]
    if len(choices) > MOST_INLINE_CHOICES:
        alias = identifier(f"{command} {name}").title().replace("_", "")
        aliases.append(bracketed(f"{alias} = Literal[", choices, "]", 0))
        return alias
    if choices:
        return f"Literal[{', '.join(choices)}]"
    if kind == "array":
        item = annotation(command, name, schema.get("items", {}), aliases)
        return f"{item} | Sequence[{item}]" if takes_words(schema) else f"Sequence[{item}]"
    if kind == "object":
        return "Mapping[str, Any]"
    return "StrPath" if kind == "string" and name in PATHS else SCALARS.get(kind or "", "Any")


def parameter(command: dict[str, Any], name: str, aliases: list[str]) -> Parameter:
    schema = command["schema"]["properties"][name]
    own_name, type_ = identifier(name), annotation(command["name"], name, schema, aliases)
    if own_name in ("self", "timeout", "tab"):
        raise SystemExit(f"{command['name']}: every method already has a parameter {own_name}")
    if name in command["schema"].get("required", []):
        declaration = f"{own_name}: {type_}"
    elif schema.get("type") == "boolean" and not schema.get("default"):
        declaration = f"{own_name}: bool = False"
    else:
        declaration = f"{own_name}: {type_} | None = None"
    value = f"as_list({own_name})" if takes_words(schema) else own_name
    return Parameter(own_name, declaration, value, schema.get("description", ""))


def docstring(about: str, parameters: list[Parameter]) -> str:
    margin = INDENT * 2

    def wrapped(opening: str, text: str, hanging: str) -> str:
        text = " ".join(text.split()).replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
        return textwrap.fill(
            text, WIDTH, initial_indent=opening, subsequent_indent=hanging, break_on_hyphens=False
        )

    summary = wrapped(f'{margin}"""', about, margin)
    helps = [wrapped(margin, f"{one.name}: {one.help}", margin + INDENT) for one in parameters if one.help]
    if not helps and len(summary) + 3 <= WIDTH and not summary.endswith('"'):
        return f'{summary}"""'
    return "\n".join([summary, *([""] if helps else []), *helps, f'{margin}"""'])


def method(command: dict[str, Any], aliases: list[str]) -> str:
    names = [name for name in command["schema"].get("properties", {}) if name not in command["positional"]]
    positional = [parameter(command, name, aliases) for name in command["positional"]]
    others = [parameter(command, name, aliases) for name in names]
    declared = ["self", *(one.declaration for one in positional), "*", *(one.declaration for one in others)]
    returns = f") -> Reply[results.{command['result']['title']}]:"
    passed = [json.dumps(command["name"]), *(f"{one.name}={one.value}" for one in positional + others)]
    return "\n".join(
        [
            bracketed(f"def {identifier(command['name'])}(", declared + COMMON, returns, 1),
            docstring(command["schema"]["description"], positional + others),
            bracketed("return self.call(", [*passed, "timeout=timeout", "tab=tab"], ")", 2),
            "",
        ]
    )


def source(commands: list[dict[str, Any]]) -> str:
    aliases: list[str] = []
    methods = [method(command, aliases) for command in commands]
    return "\n".join([HEAD, *aliases, "", "", CLASS, *methods])


def catalog() -> list[dict[str, Any]]:
    # Not through the package, which cannot be imported while the file that this writes is broken.
    printed = subprocess.check_output([os.environ.get("FIRN_BINARY") or "firn", "--json", "sdk", "catalog"])
    return list(json.loads(printed)["data"]["commands"])


if __name__ == "__main__":
    commands = catalog()
    (PACKAGE / "commands.py").write_text(source(commands), "utf-8")
    (PACKAGE / "results.py").write_text(result_types.source(commands), "utf-8")
