"""MiniWoB++: small pages of unlabelled widgets, each of which rewards its own task."""

from pathlib import Path

from field.agent import Agent, click, fill
from field.app import PROGRAMS, App
from field.journey import Journey
from field.target import Target, button, link, textbox


class MiniWob(App):
    name = "miniwob"

    def seed(self) -> None:
        (self.state / "rewards").touch()

    def command(self) -> list[str | Path]:
        pages = next(self.installed.glob("venv/lib/*/site-packages/miniwob/html"))
        return [self.bin / "python", PROGRAMS / "serve_miniwob.py", pages, str(self.port)]

    def facts(self) -> list[str]:
        return [f"reward {one}" for one in (self.state / "rewards").read_text().split()]


def start(agent: Agent, page: str, seed: str, task: str) -> None:
    agent.open(f"/miniwob/{page}.html?seed={seed}")
    agent.click(clickable("START"))
    agent.read(task)


def clickable(name: str) -> Target:
    return Target("clickable|listitem|link|button|option", name)


def icon(hint: str, near: str = "") -> Target:
    return Target("clickable", state=hint, near=near)


def pick_date(agent: Agent, field: Target, months: list[str], day: str) -> None:
    agent.click(field)
    for month in months:
        agent.click(clickable("Prev"))
        agent.read(month)
    agent.click(link(day))


def click_tab(agent: Agent) -> None:
    start(agent, "click-tab-2", "1", "porttitor")
    for tab in ["Tab #2", "Tab #3"]:
        agent.click(Target("tab", tab))
    agent.click(clickable("porttitor"))


def click_collapsible(agent: Agent) -> None:
    start(agent, "click-collapsible-2", "2", "quisque.")
    for number in [1, 2, 3]:
        agent.click(Target("tab", f"Section #{number}"))
    agent.click(clickable("quisque."))


def use_autocomplete(agent: Agent) -> None:
    start(agent, "use-autocomplete", "field", '"Ice"')
    agent.do(fill(textbox("Tags:"), "Ice"))
    agent.click(clickable("Iceland"))
    agent.click(button("Submit"))


def choose_date(agent: Agent) -> None:
    start(agent, "choose-date", "field", "06/02/2016")
    months = ["November", "October", "September", "August", "July", "June"]
    pick_date(agent, Target("textbox"), months, "2")
    agent.click(button("Submit"))


def email_inbox(agent: Agent) -> None:
    start(agent, "email-inbox", "field", "Electra")
    agent.click(Target("clickable", around="Pharetra. Gravi"))
    agent.click(clickable("Reply"))
    agent.do(fill(Target("textbox"), "Sed in."), click(icon("send-reply")))


def social_media(agent: Agent) -> None:
    start(agent, "social-media", "field", "@arcu")
    agent.click(icon("like", near="Janine @arcu"))


def navigate_tree(agent: Agent) -> None:
    start(agent, "navigate-tree", "7", "Cristin")
    agent.click(clickable("Michel"))
    agent.click(clickable("Cristin"))


def book_flight(agent: Agent) -> None:
    start(agent, "book-flight", "field", "Ithaca, NY to: CBE on 11/16/2016")
    for field, text, airport in [("From:", "Ithaca", "*(ITH)"), ("To:", "CBE", "*(CBE)")]:
        agent.do(fill(textbox(field), text))
        agent.click(clickable(airport))
    pick_date(agent, Target("textbox", after="Departure Date"), ["November"], "16")
    agent.click(button("Search"))
    agent.click(button("Book flight for $208"))


def search_engine(agent: Agent) -> None:
    start(agent, "search-engine", "field", "2nd search result")
    agent.do(fill(Target("textbox"), "Lyda"), click(button("Search")))
    agent.click(link("Lyda"))


TASKS = [
    click_tab,
    click_collapsible,
    use_autocomplete,
    choose_date,
    email_inbox,
    social_media,
    navigate_tree,
    book_flight,
    search_engine,
]
JOURNEYS = [Journey(task, "Episodes done: 1", ["+ reward 1"]) for task in TASKS]
