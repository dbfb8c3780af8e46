"""Tests the manual: runs its examples and follows its links.

- A `console` block is run. A line that starts with `$ ` is a command, which a trailing backslash continues.
  The lines below it are its stdout and stderr, unchecked if there are none. `…` matches any text within a
  line, or alone on a line any number of lines. A last line `[exit N]` expects that status instead of 0.
- A page's commands share one bash, in a fresh folder with a copy of examples/ and an empty home.
  A command that ends in `&` is waited for until the first port that it names answers.
- A block with title="NAME" is written to that file, in the shell's current folder.
- An `sh` block is not run, but its firn commands must parse.
- A translation, such as README.zh-CN.md, must have the same runnable blocks as its original.
- A page under docs/ must have an example before its first section.
"""

import argparse
import os
import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from links import broken_links
from pages import Failure, Page
from parsing import unparsed_commands
from running import run_examples

REPOSITORY = Path(__file__).resolve().parents[2]
DOCS = REPOSITORY / "docs"


def all_markdown() -> Iterator[Path]:
    for folder, folders, files in os.walk(REPOSITORY):
        folders[:] = sorted(
            name for name in folders if name not in ("target", "node_modules") and name[0] != "."
        )
        yield from (Path(folder, name) for name in sorted(files) if name.endswith(".md"))


def is_manual(path: Path) -> bool:
    return path.is_relative_to(DOCS) or (path.parent == REPOSITORY and path.name.startswith("README"))


def faulty_examples(page: Page, firn: Path) -> Iterator[Failure]:
    if page.path.is_relative_to(DOCS) and not page.starts_with_example():
        yield Failure(1, "there is no example before the first ## heading")
    yield from unparsed_commands(page, firn)
    original = page.path.with_name(page.path.name.replace(".zh-CN", ""))
    if original != page.path:
        if page.runnable() != Page(original).runnable():
            yield Failure(1, f"the console blocks and files differ from those of {original.name}")
        return
    try:
        run_examples(page, firn, REPOSITORY / "examples")
    except Failure as failure:
        yield failure


def check(path: Path, firn: Path, with_examples: bool) -> bool:
    started, page, name = time.monotonic(), Page(path), os.path.relpath(path)
    failures = [*broken_links(page), *(faulty_examples(page, firn) if with_examples else [])]
    print(f"{'FAILED' if failures else 'ok':6} {time.monotonic() - started:5.1f} s  {name}", flush=True)
    for failure in failures:
        print(f"{name}:{failure}".rstrip().replace("\n", "\n    "), flush=True)
    return not failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--firn", type=Path, required=True, metavar="BINARY")
    parser.add_argument(
        "pages", type=Path, nargs="*", metavar="PAGE", help="default: the manual, and other Markdown's links"
    )
    given = parser.parse_args()
    # An exception unwinds the stack, which ends what the examples have started.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    paths = [path.resolve() for path in given.pages] or list(all_markdown())
    passed = [check(path, given.firn.resolve(), bool(given.pages) or is_manual(path)) for path in paths]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
