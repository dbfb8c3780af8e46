"""Checks that a page's relative links lead to files, and their anchors to headings."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pages import Failure, Page, line_of

# Code spans are matched first, so that brackets inside them are not taken for links.
LINK = re.compile(r"(`+)(?:(?!\n\n).)+?\1|\]\((?P<target>[^)\s]+)[^)]*\)", re.DOTALL)


@cache
def anchors(path: Path) -> set[str]:
    """The anchors that GitHub gives the page's headings."""
    headings = re.findall(r"^#+ +(.*?) *$", Page(path).prose, re.MULTILINE)
    slugs = Counter(re.sub(r"\]\([^)]*\)|[^\w -]", "", text.lower()).replace(" ", "-") for text in headings)
    return {f"{slug}-{n}" if n else slug for slug, count in slugs.items() for n in range(count)}


def broken_links(page: Page) -> Iterator[Failure]:
    for link in LINK.finditer(page.prose):
        url = urlsplit(link["target"] or "")
        if url.scheme:
            continue
        path = page.path.parent / unquote(url.path) if url.path else page.path
        if not path.exists():
            yield Failure(line_of(link), f"the link to {link['target']} leads to no file")
        elif url.fragment and path.suffix == ".md" and unquote(url.fragment) not in anchors(path):
            yield Failure(line_of(link), f"the link to {link['target']} leads to no heading")
