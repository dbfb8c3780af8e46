"""The source of firn/results.py: a TypedDict for each object in the JSON Schemas of the commands' results."""

from __future__ import annotations

import json
import re
from typing import Any

Schema = dict[str, Any]

SCALARS = {"string": "str", "boolean": "bool", "integer": "int", "number": "float", "null": "None"}

HEAD = '''\
"""The type of each command's result. Written by generate.py; a test keeps it current."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, TypedDict

if TYPE_CHECKING:
    from typing_extensions import NotRequired, TypeAlias
'''


def forms(schema: Schema) -> list[Schema]:
    return list(schema.get("anyOf") or schema.get("oneOf") or [])


def union(members: list[str]) -> str:
    """The members joined, with all their literals in one."""
    literals = [found[1] for member in members if (found := re.fullmatch(r"Literal\[([^]]*)]", member))]
    merged = f"Literal[{', '.join(dict.fromkeys(literals))}]"
    unique = dict.fromkeys(merged if member[8:-1] in literals else member for member in members)
    return " | ".join(unique) or "Any"


def annotation(schema: Schema | bool) -> str:
    if isinstance(schema, bool):
        return "Any"
    if "$ref" in schema:
        return str(schema["$ref"].rsplit("/", 1)[1])
    if "enum" in schema or "const" in schema:
        return f"Literal[{', '.join(map(json.dumps, schema.get('enum') or [schema['const']]))}]"
    kinds = schema.get("type", [])
    members = [annotation(form) for form in forms(schema)]
    members += [of_kind(kind, schema) for kind in ([kinds] if isinstance(kinds, str) else kinds)]
    return union(members)


def of_kind(kind: str, schema: Schema) -> str:
    if kind == "array":
        return f"list[{annotation(schema.get('items') or schema.get('prefixItems', [True])[0])}]"
    if kind == "object":
        return f"dict[str, {annotation(schema.get('additionalProperties', True))}]"
    return SCALARS[kind]


def members_of(schema: Schema, types: dict[str, Schema]) -> dict[str, tuple[str, bool]]:
    """Each key, with its type and whether it is always there. An object of several forms has the keys of all."""
    schema = types[annotation(schema)] if "$ref" in schema else schema
    required = schema.get("required", [])
    own = {key: (annotation(one), key in required) for key, one in schema.get("properties", {}).items()}
    of_forms = [members_of(form, types) for form in forms(schema)]
    for key in dict.fromkeys(key for form in of_forms for key in form):
        found = [form[key] for form in of_forms if key in form]
        is_always = len(found) == len(of_forms) and all(always for _, always in found)
        own[key] = (union([kind for kind, _ in found]), is_always)
    return own


def declaration(name: str, types: dict[str, Schema]) -> str:
    members = members_of(types[name], types)
    # An object that takes other keys too, such as a trace's findings, cannot be a TypedDict.
    if not members or types[name].get("additionalProperties") is True:
        return f"{name}: TypeAlias = {annotation(types[name])!r}\n"
    lines = [
        f"    {key}: {kind if always else f'NotRequired[{kind}]'}\n"
        for key, (kind, always) in members.items()
    ]
    return f"class {name}(TypedDict):\n{''.join(lines)}"


def source(commands: list[dict[str, Any]]) -> str:
    types: dict[str, Schema] = {}
    for result in (command["result"] for command in commands):
        types |= {**result.get("$defs", {}), result["title"]: result}
    return "\n\n".join([HEAD, *(declaration(name, types) for name in sorted(types))])
