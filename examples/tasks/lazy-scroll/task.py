"""In browser-cli's style. For a slower page, raise the pause: --set wait_seconds=2"""

from typing import Any

from browser_cli.task_runtime import Flow
from firn.serving import serve


def run(flow: Flow, inputs: dict[str, Any]) -> dict[str, Any]:
    with serve(flow.context.task_dir / "site") as own_page:
        flow.open(inputs.get("url", own_page))
        # What --set gives is always text.
        scrolled = flow.scroll_until_stable(
            max_rounds=20, wait_seconds=float(inputs.get("wait_seconds", 0.1))
        )
        items = flow.eval("() => [...document.querySelectorAll('li')].map((item) => item.innerText)")
    flow.write_json_artifact("items.json", items)
    return {"complete": scrolled["stabilized"], "count": len(items), "last": items[-1] if items else None}
