"""With firn's own commands and locators. To get another month: --set month=February"""

import csv
from typing import Any

from browser_cli.task_runtime import Flow
from firn.serving import serve


def run(flow: Flow, inputs: dict[str, Any]) -> dict[str, Any]:
    browser, file = flow.browser, flow.artifacts_dir / "orders.csv"
    with serve(flow.context.task_dir / "site") as own_page:
        browser.open(inputs.get("url", own_page))
        browser.select("label=Month", inputs.get("month", "March"))
        browser.download('role=button[name="Export"]', file, overwrite=True)
    with file.open(encoding="utf-8-sig", newline="") as lines:
        return {"file": file.name, "orders": list(csv.DictReader(lines))}
