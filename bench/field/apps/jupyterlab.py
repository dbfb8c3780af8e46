"""JupyterLab: one document with menus, docked panels and a code editor."""

import json
from pathlib import Path

from field.agent import Agent, Step, click, fill
from field.app import App
from field.journey import Journey, shows
from field.target import Target, button

FILES = ["budget.txt", "draft-1.txt", "draft-2.txt", "draft-3.txt", "archive/old.txt", "reports/march.txt"]
OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--ServerApp.port_retries=0",
    "--ServerApp.root_dir=files",
    "--ServerApp.terminals_enabled=False",
    "--IdentityProvider.token=",
    "--FileContentsManager.delete_to_trash=False",
    "--LabApp.news_url=None",
    "--LabApp.extension_manager=readonly",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]


class JupyterLab(App):
    name = "jupyterlab"

    def seed(self) -> None:
        notices = ".jupyter/lab/user-settings/@jupyterlab/apputils-extension/notification.jupyterlab-settings"
        texts = {f"files/{name}": f"This is {name}" for name in FILES}
        texts[notices] = json.dumps({"fetchNews": "false", "checkForUpdates": False})
        for name, text in texts.items():
            (self.state / name).parent.mkdir(parents=True, exist_ok=True)
            (self.state / name).write_text(text)

    def command(self) -> list[str | Path]:
        return [self.bin / "jupyter-lab", f"--port={self.port}", *OPTIONS]

    def facts(self) -> list[str]:
        root = self.state / "files"
        paths = [path for path in root.rglob("*") if ".ipynb_checkpoints" not in path.parts]
        return [
            f"{one.relative_to(root)} | {one.read_text() if one.is_file() else 'folder'}" for one in paths
        ]


def start(agent: Agent) -> None:
    agent.open("/lab")
    agent.read("budget.txt")


def entry(name: str) -> Target:
    """A file is a list item with a long name, or a control in it while it is the current one."""
    return Target("listitem|button|clickable", f"*{name}*")


def choose(agent: Agent, item: str) -> None:
    with agent.popup():
        agent.click(Target("menuitem", item))


def write_file(agent: Agent) -> None:
    start(agent)
    agent.click(button("Text File"))
    with agent.popup():
        agent.click(Target("textbox"))
    agent.send("type", "Buy more lamps")
    agent.click(Target("menuitem", "File"))
    choose(agent, "Rename Text*")
    with agent.popup():
        agent.do(fill(Target("textbox"), "todo.txt"), click(button("Rename*")))
    agent.click(Target("menuitem", "File"))
    choose(agent, "Save Text Ctrl*")


def tidy_files(agent: Agent) -> None:
    start(agent)
    agent.click(entry("draft-2.txt"), "--button", "right")
    choose(agent, "Delete*")
    with agent.popup():
        agent.read("draft-2.txt")
        agent.click(button("Delete"))
    agent.click(entry("draft-3.txt"), "--button", "right")
    choose(agent, "Rename*")
    agent.send("type", "final", "--submit")
    agent.do(Step("double-click", entry("reports")))
    agent.click(entry("march.txt"), "--button", "right")
    choose(agent, "Duplicate*")
    agent.read("march-Copy1.txt")


def tour(agent: Agent) -> None:
    start(agent)
    panels = {
        "Running Terminals*": "#jp-running-sessions",
        "Table of Contents": "#table-of-contents",
        "Extension Manager": ".jp-extensionmanager-view",
        "Property Inspector": "#jp-property-inspector",
        "Debugger": "#jp-debugger-sidebar",
        "File Browser*": "#filebrowser",
    }
    agent.tour(
        [(Target("tab", name), shows(panel)) for name, panel in panels.items()]
        + [(Target("menuitem", "Help"), shows("#jp-mainmenu-help"))]
    )


JOURNEYS = [
    Journey(write_file, "Saving completed", ["+ todo.txt | Buy more lamps"]),
    Journey(
        tidy_files,
        "march-Copy1.txt",
        [
            "- draft-2.txt | This is draft-2.txt",
            "- draft-3.txt | This is draft-3.txt",
            "+ final.txt | This is draft-3.txt",
            "+ reports/march-Copy1.txt | This is reports/march.txt",
        ],
    ),
    Journey(tour, "About JupyterLab"),
]
