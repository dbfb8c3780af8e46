"""The generated methods are those of the catalog."""

import unittest
from unittest import mock

import support
import generate
import result_types
from firn import Browser
from firn.arguments import named

SAMPLES = {"string": "text", "boolean": True, "integer": 1, "number": 0.5, "array": ["item"]}


class GeneratedTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.catalog = generate.catalog()

    def test_the_file_is_current(self):
        sources = {"commands.py": generate.source, "results.py": result_types.source}
        is_current = all(
            (generate.PACKAGE / name).read_text("utf-8") == source(self.catalog)
            for name, source in sources.items()
        )
        self.assertTrue(
            is_current, f"they differ from the catalog of {support.BINARY}: run cargo xtask generate"
        )

    def test_every_method_passes_every_argument_under_its_name(self):
        for command in self.catalog:
            properties = command["schema"].get("properties", {})
            args = {name: SAMPLES.get(generate.kind_of(schema), {}) for name, schema in properties.items()}
            keywords = {generate.identifier(name): args[name] for name in args.keys() - command["positional"]}
            with self.subTest(command["name"]), mock.patch.object(Browser, "call") as call:
                method = getattr(Browser(), generate.identifier(command["name"]))
                method(*(args[name] for name in command["positional"]), **keywords, timeout=2, tab="t3")
                self.assertEqual(call.call_args.args, (command["name"],))
                self.assertEqual(named(call.call_args.kwargs), {**args, "timeout": 2, "tab": "t3"})

    def test_an_argument_may_not_take_a_common_name(self):
        schema = {"description": "Clash.", "properties": {"timeout": {"type": "number"}}}
        with self.assertRaisesRegex(SystemExit, "already has a parameter timeout"):
            generate.source([{"name": "clash", "positional": [], "schema": schema}])
