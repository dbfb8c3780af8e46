"""Optuna Dashboard: React with MUI's cards, dialogs and drawer, and routes within one document."""

from pathlib import Path

from field.agent import Agent, click, fill, select
from field.app import PROGRAMS, App
from field.journey import Journey, shows
from field.target import Target, button, link, textbox


class Optuna(App):
    name = "optuna"

    def seed(self) -> None:
        self.run("python", PROGRAMS / "seed_optuna.py")

    def command(self) -> list[str | Path]:
        return [
            self.bin / "optuna-dashboard",
            "sqlite:///db.sqlite3",
            "--host=127.0.0.1",
            f"--port={self.port}",
        ]

    def facts(self) -> list[str]:
        return self.rows(
            "select study_name, direction, (select count(*) from trials t where t.study_id = s.study_id)"
            " from studies s join study_directions using (study_id)",
            "select study_name, value_json from studies join study_system_attributes using (study_id)"
            " where key like '%note_str%'",
        )


def create_and_rename(agent: Agent) -> None:
    agent.open("/")
    agent.click(button("Create"))
    with agent.popup():
        agent.do(
            fill(textbox("Study name"), "accuracy"),
            select(Target("combobox", after="Objective 0"), "Maximize"),
            click(button("Create")),
        )
    agent.read("5. accuracy")
    agent.click(Target("button", "rename study", near="rate-sweep"))
    with agent.popup():
        # The app takes a new name half a second after it is typed, so a batch would rename the study to "".
        agent.do(fill(textbox("Study name"), "rate-search"))
        agent.click(button("Rename"))
    agent.read("rate-search")


def delete_studies(agent: Agent) -> None:
    agent.open("/")
    for name in ["rate-sweep", "baseline"]:
        agent.click(Target("button", "delete study", near=name))
        with agent.popup():
            agent.click(button("Yes"))
    agent.do(fill(textbox("Search study"), "dropout"))
    agent.click(Target("button", "delete study", near="dropout-sweep"))
    with agent.popup():
        agent.click(button("Yes"))
    agent.do(fill(textbox("Search study"), ""))
    agent.read("wide-model")


def write_note(agent: Agent) -> None:
    agent.open("/")
    agent.click(link("*dropout-sweep*"))
    agent.click(link("Trials (List)"))
    agent.click(Target("link|button", "Trial 3 *"))
    agent.read("Trial 3 (trial_id=16)")
    agent.click(link("Note"))
    with agent.popup():
        agent.click(Target("button", last=True))
    with agent.popup():
        agent.do(fill(Target("textbox"), "Trial 3 is worth a rerun"), click(button("Save")))


def tour(agent: Agent) -> None:
    agent.open("/dashboard/studies/2")
    routes = {
        "Analytics": "/analytics",
        "Trials (List)": "/trials",
        "Smart Selection": "/smartSelection",
        "Note": "/note",
    }
    agent.tour(
        [(link(name), ["verify-url", f"/studies/2{route}"]) for name, route in routes.items()]
        + [
            (link("History"), ["verify-url", f"{agent.app.url}/dashboard/studies/2", "--exact"]),
            (link("Return to the top page"), shows('a[href$="/studies/4"]')),
        ]
    )


JOURNEYS = [
    Journey(
        create_and_rename,
        "rate-search",
        ["+ accuracy | MAXIMIZE | 0", "- rate-sweep | MINIMIZE | 12", "+ rate-search | MINIMIZE | 12"],
    ),
    Journey(
        delete_studies,
        "wide-model",
        [f"- {name} | MINIMIZE | 12" for name in ["rate-sweep", "baseline", "dropout-sweep"]],
    ),
    # The app saves a note, but leaves its editor open and says nothing.
    Journey(write_note, "Markdown Editor", ['+ dropout-sweep | "Trial 3 is worth a rerun"']),
    Journey(tour, "wide-model"),
]
