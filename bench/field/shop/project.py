"""Makes a project, a git repository with a config, from the templates in programs/shop."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from field.app import PROGRAMS
from field.shop.routes import CHECKS, ROUTES, Json, Route

TEMPLATES = PROGRAMS / "shop"
VITE = ["node", "node_modules/vite/bin/vite.js"]


@dataclass(frozen=True)
class Framework:
    name: str
    suffix: str
    main: str
    packages: tuple[str, ...]

    def route_file(self, route: Route) -> str:
        return f"src/routes/{route.name}.{self.suffix}"

    def component_file(self, name: str) -> str:
        return f"src/components/{name}.{self.suffix}"


FRAMEWORKS = [
    Framework("react", "jsx", "main.jsx", ("react", "react-dom", "react-router", "@vitejs/plugin-react")),
    Framework("vue", "vue", "main.js", ("vue", "vue-router", "@vitejs/plugin-vue")),
    Framework("svelte", "svelte", "main.js", ("svelte", "@sveltejs/vite-plugin-svelte")),
]


def create(framework: Framework, installed: Path, root: Path) -> None:
    for name, text in sources(framework).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    link_packages(framework, installed, root)
    git = ["git", "-c", "user.name=Shop", "-c", "user.email=shop@example.com", "-c", "commit.gpgsign=false"]
    for words in (
        ["init", "--quiet", "--initial-branch=main"],
        ["add", "."],
        ["commit", "--quiet", "--message", "Open the shop"],
    ):
        subprocess.run([*git, *words], cwd=root, check=True)


def sources(framework: Framework) -> dict[str, str]:
    """A file named after `__Route__` is made for each route. In other files, each line that names it is."""
    files = {
        ".gitignore": "node_modules/\n.firn/\n",
        "api/catalog.json": as_json({route.slug: route.products() for route in ROUTES}),
        "firn.config.json": as_json(config(framework)),
    }
    for folder in (TEMPLATES / "common", TEMPLATES / framework.name):
        for path in filter(Path.is_file, folder.rglob("*")):
            name = path.relative_to(folder).as_posix()
            text = path.read_text(encoding="utf-8").replace("__main__", framework.main)
            if "__Route__" in name:
                files |= {fill(name, route): fill(text, route) for route in ROUTES}
            else:
                files[name] = re.sub(r".*__Route__.*\n", for_each_route, text)
    return files


def for_each_route(line: re.Match[str]) -> str:
    return "".join(fill(line[0], route) for route in ROUTES)


def fill(template: str, route: Route) -> str:
    values = {"Route": route.name, "route": route.slug, "heading": route.heading, "Badge": route.badge}
    return re.sub(r"__([A-Za-z]+)__", lambda found: values[found[1]], template)


def link_packages(framework: Framework, installed: Path, root: Path) -> None:
    """Links each package, as pnpm does, so that node_modules/.vite is the project's own."""
    pinned = json.loads((installed / "package.json").read_text())["dependencies"]
    versions = {name: pinned[name] for name in sorted(["express", "vite", *framework.packages])}
    for name in versions:
        link = root / "node_modules" / name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(installed / "node_modules" / name)
    manifest: Json = {"name": "shop", "private": True, "type": "module", "dependencies": versions}
    (root / "package.json").write_text(as_json(manifest))


def config(framework: Framework) -> Json:
    api = {"command": ["node", "--watch", "api/server.js"], "ready": {"url": "/api/health"}}
    web = {"command": VITE, "env": {"API_URL": "${{ services.api.url }}"}, "ready": {"url": "/"}}
    return {
        "version": 2,
        "project": {"name": f"{framework.name}-shop"},
        "services": [{"name": "api", "port": "auto", **api}, {"name": "web", "port": "auto", **web}],
        "baseUrl": "${{ services.web.url }}",
        "browser": {"maxParallelPages": 2},
        "artifacts": {"screenshots": "never"},
        "tests": CHECKS,
    }


def as_json(value: Json) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"
