"""Node-RED's editor: jQuery widgets, trays and a canvas in SVG."""

import json
from pathlib import Path

from field.agent import Agent, Step, check, click, fill, select
from field.app import App
from field.journey import Journey, shows
from field.target import Target, button, link, textbox

SETTINGS = {
    "uiHost": "127.0.0.1",
    "flowFile": "flows.json",
    "credentialSecret": False,
    "telemetry": {"enabled": False, "updateNotification": False},
    "externalModules": {"palette": {"allowInstall": False}},
    "editorTheme": {"tours": False, "palette": {"catalogues": []}},
}
TABS = ["Kitchen", "Garden", "Garage"]


def flow(tab: str) -> list[dict[str, object]]:
    timer = {
        "id": f"{tab}-timer",
        "type": "inject",
        "name": f"{tab} timer",
        "x": 150,
        "wires": [[f"{tab}-log"]],
    }
    log = {"id": f"{tab}-log", "type": "debug", "name": f"{tab} log", "x": 400, "wires": []}
    message = {"props": [{"p": "payload"}, {"p": "topic", "vt": "str"}], "payloadType": "date", "topic": ""}
    place = {"z": tab, "y": 80}
    return [
        {"id": tab, "type": "tab", "label": tab},
        {**timer, **place, **message, "repeat": "", "crontab": "", "once": False},
        {**log, **place, "active": True, "tosidebar": True, "console": False, "complete": "payload"},
    ]


class NodeRed(App):
    name = "node-red"

    def seed(self) -> None:
        (self.state / "settings.js").write_text(f"module.exports = {json.dumps(SETTINGS)};")
        (self.state / "flows.json").write_text(json.dumps([node for tab in TABS for node in flow(tab)]))

    def command(self) -> list[str | Path]:
        program = self.installed / "node_modules/node-red/red.js"
        return ["node", program, "--userDir", self.state, "--port", str(self.port)]

    def facts(self) -> list[str]:
        nodes = json.loads((self.state / "flows.json").read_text())
        names = {node["id"]: node.get("label") or node.get("name") or node["type"] for node in nodes}
        return [
            " | ".join(
                [
                    node["type"],
                    names[node["id"]],
                    *([f"in {names[node['z']]}"] if "z" in node else []),
                    *(f"to {names[end]}" for port in node.get("wires", []) for end in port),
                    *(
                        f"{key}={node[key]}"
                        for key in ["topic", "repeat", "console", "disabled", "d"]
                        if node.get(key)
                    ),
                ]
            )
            for node in nodes
        ]


def start(agent: Agent) -> None:
    agent.open("/")
    agent.read("Kitchen timer")


def node(name: str) -> Target:
    """A node on the canvas is a shape with no name, and its label follows it."""
    return Target("clickable", state="red-ui-flow-node", before=name)


def deploy(agent: Agent) -> None:
    agent.click(link("Deploy"))
    agent.read("Successfully deployed")


def configure_nodes(agent: Agent) -> None:
    start(agent)
    agent.click(link("Garden"))
    agent.do(Step("double-click", node("Garden timer")))
    with agent.popup():
        agent.do(fill(textbox("*Name"), "Sprinkler"), select(Target("combobox", after="Repeat"), "interval"))
        agent.do(fill(Target("textbox|spinbutton", after="every"), "30"), click(button("Done")))
    agent.do(Step("double-click", node("Garden log")))
    with agent.popup():
        agent.do(check(Target("checkbox", "*system console")), click(button("Done")))
    deploy(agent)


def add_flow(agent: Agent) -> None:
    start(agent)
    agent.click(link("Garage"), "--button", "right")
    with agent.popup():
        agent.click(link("Add flow"))
    agent.do(Step("double-click", link("Flow 1")))
    with agent.popup():
        agent.do(fill(textbox("*Name"), "Porch"), click(button("Done")))
    agent.do(Step("double-click", link("Garden")))
    with agent.popup():
        agent.click(button("Delete"))
    deploy(agent)


def tour(agent: Agent) -> None:
    start(agent)
    flows = [(link(tab), ["verify-url", f"#flow/{tab}"]) for tab in ["Garden", "Garage", "Kitchen"]]
    panels = {
        "help": ".red-ui-sidebar-help-toc",
        "debug": ".red-ui-debug-content-list",
        "config": "#red-ui-sidebar-node-config",
        "info": ".red-ui-info-outline",
    }
    sidebar = [(Target("link", state=f'"#{name}"'), shows(panel)) for name, panel in panels.items()]
    agent.tour(flows + sidebar)


JOURNEYS = [
    Journey(
        configure_nodes,
        "Successfully deployed",
        [
            "- inject | Garden timer | in Garden | to Garden log",
            "+ inject | Sprinkler | in Garden | to Garden log | repeat=30",
            "- debug | Garden log | in Garden",
            "+ debug | Garden log | in Garden | console=True",
        ],
    ),
    Journey(
        add_flow,
        "Successfully deployed",
        [
            "+ tab | Porch",
            "- tab | Garden",
            "- inject | Garden timer | in Garden | to Garden log",
            "- debug | Garden log | in Garden",
        ],
    ),
    Journey(tour, "Kitchen timer"),
]
