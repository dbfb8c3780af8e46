"""In browser-cli's style: take a snapshot, find a ref in it, and act on that."""

from typing import Any

from browser_cli.task_runtime import Flow
from firn.serving import serve

MOST_CLICKS = 20


def run(flow: Flow, inputs: dict[str, Any]) -> dict[str, Any]:
    with serve(flow.context.task_dir / "site") as own_page:
        flow.open(inputs.get("url", own_page))
        clicks = reveal_all(flow)
        steps = flow.eval("() => [...document.querySelectorAll('li')].map((step) => step.innerText)")
        files = [
            flow.write_text_artifact("page.html", flow.html()),
            flow.screenshot("page.png", full_page=True),
        ]
    return {"clicks": clicks, "steps": steps, "artifacts": [file.name for file in files]}


def reveal_all(flow: Flow) -> int:
    for clicks in range(MOST_CLICKS):
        controls = flow.snapshot(interactive=True).refs
        buttons = [one.ref for one in controls if (one.role, one.name) == ("button", "Show the next step")]
        if not buttons:
            return clicks
        flow.click(buttons[0])
        # The page answers from a timer, which a click does not wait for.
        flow.wait_text("Loading", gone=True)
    raise RuntimeError(f"the page still has more after {MOST_CLICKS} clicks")
