"""Closes every open ticket, however many there are: a loop, which steps cannot write."""

from typing import Any

from firn import Flow


def run(flow: Flow, inputs: dict[str, Any]) -> dict[str, Any]:
    browser = flow.browser
    browser.verify_text("grace, agent")
    numbers = browser.eval("[...document.querySelectorAll('li:not(.closed)')].map((one) => one.dataset.id)")[
        "result"
    ]
    for number in numbers:
        browser.click(f"css=[data-id='{number}'] button")
        browser.verify_class(f"css=[data-id='{number}']", "closed")
    browser.screenshot(str(flow.context.artifacts_dir / "closed.png"))
    return {"closed": len(numbers)}
