"""With firn's own commands and locators."""

from typing import Any

from browser_cli.task_runtime import Flow
from firn.serving import serve

WANTED = 5
MOST_PAGES = 10
# A pinned post comes first whatever its age, so it does not count towards having seen enough.
POSTS = """[...document.querySelectorAll("article")].map((post) => ({
  title: post.querySelector("h2").innerText,
  date: post.querySelector("time").dateTime,
  pinned: post.matches(".pinned"),
}))"""


def run(flow: Flow, inputs: dict[str, Any]) -> dict[str, Any]:
    browser = flow.browser
    posts: list[dict[str, Any]] = []
    with serve(flow.context.task_dir / "site") as own_page:
        browser.open(inputs.get("url", own_page))
        for _ in range(MOST_PAGES):
            posts += browser.eval(POSTS)["result"]
            has_enough = sum(not post["pinned"] for post in posts) >= WANTED
            if has_enough or not browser.eval("!!document.querySelector('a[rel=next]')")["result"]:
                break
            browser.click("css=a[rel=next]")
    posts.sort(key=lambda post: post["date"], reverse=True)
    return {"posts": [{"date": post["date"], "title": post["title"]} for post in posts[:WANTED]]}
