"""Run: firn task run . --set url=https://example.com"""

from typing import Any

from firn import Flow


def run(flow: Flow, inputs: dict[str, Any]) -> dict[str, Any]:
    # flow.browser has a method for each of firn's page commands.
    page = flow.browser.open(inputs.get("url", "https://example.com"))["page"]
    flow.write_text_artifact("page.txt", flow.browser.text(all=True)["text"])
    return {"url": page["url"], "title": page.get("title")}
