"""Wagtail's admin: a React sidebar around pages from the server, with Stimulus menus."""

from pathlib import Path

from field.agent import Agent, check, click, fill
from field.app import PASSWORD, App
from field.journey import Journey, shows
from field.target import Target, button, link, textbox

SETTINGS = """
WAGTAIL_ENABLE_UPDATE_CHECK = False
WAGTAIL_ENABLE_WHATS_NEW_BANNER = False
WAGTAIL_GRAVATAR_PROVIDER_URL = None
# An autosave that is under way when a new page is published creates the page first.
WAGTAIL_AUTOSAVE_INTERVAL = 0
"""


class Wagtail(App):
    name = "wagtail"

    def seed(self) -> None:
        self.run("wagtail", "start", "mysite", ".")
        (self.state / "mysite/settings/local.py").write_text(SETTINGS)
        self.run("python", "manage.py", "migrate")
        self.run("python", "manage.py", "shell", "-c", "import seed_wagtail")

    def command(self) -> list[str | Path]:
        return [self.bin / "python", "manage.py", "runserver", "--noreload", f"127.0.0.1:{self.port}"]

    def facts(self) -> list[str]:
        return self.rows(
            "select url_path, title, iif(live, 'live', 'draft'), search_description from wagtailcore_page",
            "select username, email, first_name, last_name, is_superuser from auth_user",
            "select username, name from auth_user_groups"
            " join auth_user u on u.id = user_id join auth_group g on g.id = group_id",
        )


def log_in(agent: Agent) -> None:
    agent.open("/admin/")
    agent.do(
        fill(textbox("Username*"), "admin"), fill(textbox("Password*"), PASSWORD), click(button("Sign in"))
    )


def explore_home(agent: Agent) -> None:
    log_in(agent)
    agent.click(button("Pages"))
    with agent.popup():
        agent.click(link("Home*"))


def publish_page(agent: Agent) -> None:
    explore_home(agent)
    agent.click(link("Add child page"))
    agent.do(fill(textbox("Title*"), "Spring fair"), click(Target("tab", "Promote")))
    agent.do(fill(textbox("Meta description"), "Stalls and music"), click(button("More actions")))
    agent.click(button("Publish"))
    agent.read("created and published")


def unpublish_and_delete(agent: Agent) -> None:
    explore_home(agent)
    for title in ["Careers", "Events"]:
        agent.do(check(Target("checkbox", "Select", near=title)))
    agent.click(link("Unpublish*"))
    agent.click(button("Yes, unpublish"))
    agent.read("2 pages have been unpublished")
    agent.click(button("More options for 'Press'"))
    with agent.popup():
        agent.click(link("Delete*"))
    agent.click(button("Yes, delete it"))
    agent.read("Page 'Press' deleted")


def add_user(agent: Agent) -> None:
    log_in(agent)
    agent.click(button("Settings"))
    agent.click(link("Users"))
    agent.click(link("Add a user"))
    agent.do(
        fill(textbox("Username*"), "cleo"),
        fill(textbox("Email*"), "cleo@example.com"),
        fill(textbox("First Name*"), "Cleo"),
        fill(textbox("Last Name*"), "Marsh"),
        fill(textbox("Password*"), PASSWORD),
        fill(textbox("Password confirmation*"), PASSWORD),
        click(Target("tab", "Roles")),
    )
    agent.do(check(Target("checkbox", "Editors")), click(button("Create")))
    agent.read("created")


def tour(agent: Agent) -> None:
    log_in(agent)
    agent.tour(
        [
            (button("Pages"), shows(".c-page-explorer")),
            (button("Reports"), shows('a[href="/admin/reports/locked/"]')),
            (button("Settings"), shows('a[href="/admin/users/"]')),
            (button("admin"), shows('.sidebar-footer a[href="/admin/account/"]')),
            (link("Images"), ["verify-url", "/admin/images/"]),
            (link("Documents"), ["verify-url", "/admin/documents/"]),
            (link("Dashboard"), ["verify-title", "Dashboard"]),
        ]
    )


JOURNEYS = [
    Journey(
        publish_page,
        "created and published",
        ["+ /home/spring-fair/ | Spring fair | live | Stalls and music"],
    ),
    Journey(
        unpublish_and_delete,
        "Page 'Press' deleted",
        [
            "- /home/careers/ | Careers | live | ",
            "+ /home/careers/ | Careers | draft | ",
            "- /home/events/ | Events | live | ",
            "+ /home/events/ | Events | draft | ",
            "- /home/press/ | Press | live | ",
        ],
    ),
    Journey(add_user, "created", ["+ cleo | cleo@example.com | Cleo | Marsh | 0", "+ cleo | Editors"]),
    Journey(tour, "7 Pages"),
]
