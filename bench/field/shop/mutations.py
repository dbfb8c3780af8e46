"""Seeded edits to a shop, each with the checks that it breaks."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice
from random import Random

from field.shop.project import FRAMEWORKS, Framework
from field.shop.routes import CHECK_NAMES, ROUTES, Route
from field.shop.shop import Edit

CLEARED = '"Nothing is chosen now"'
"""In the handler of the button Clear, which no check clicks."""


@dataclass
class Mutation:
    kind: str
    edit: Edit
    breaks: set[str]


def route_text(framework: Framework, route: Route) -> Edit:
    return Edit(framework.route_file(route), route.heading, "Closed for stocktaking")


def syntax_error(framework: Framework, route: Route) -> Edit:
    return Edit(framework.route_file(route), CLEARED, f"{CLEARED} + * 2")


def template_error(framework: Framework, route: Route) -> Edit:
    broken = "{{ LIST + * 2 }}" if framework.name == "vue" else "{LIST + * 2}"
    return Edit(framework.route_file(route), route.heading, broken)


def everywhere(*kinds: str, badge: str | None = None) -> set[str]:
    return {name for route in ROUTES if badge in (None, route.badge) for name in route.check_names(*kinds)}


Variants = list[tuple[Edit, set[str]]]


def component_kinds(framework: Framework, route: Route) -> dict[str, Variants]:
    """Edits to files that the framework compiles."""
    file, component = framework.route_file(route), framework.component_file
    return {
        "route text": [
            (route_text(framework, route), route.check_names("lists")),
            (Edit(file, "Ordered for", "Paid"), route.check_names("orders")),
        ],
        "route logic": [
            (Edit(file, ", product];", "];"), route.check_names("adds", "orders")),
            (
                Edit(file, "=> matches(", "=> !matches("),
                route.check_names("lists", "searches", "adds", "orders"),
            ),
            (Edit(file, "placed.cents", "placed.count"), route.check_names("orders")),
        ],
        "handler that no check runs": [(Edit(file, CLEARED, "LIST.owner.name"), set())],
        # The router imports every route, so these three break the other routes too.
        "syntax error in a function": [(syntax_error(framework, route), CHECK_NAMES)],
        "template error": [(template_error(framework, route), CHECK_NAMES)],
        "top-level statement that throws": [
            (Edit(file, f'LIST = "{route.slug}"', "LIST = window.settings.list"), CHECK_NAMES)
        ],
        "shared component": [
            (Edit(component("Stock"), "in stock", "left"), everywhere("lists", badge="Stock")),
            (
                Edit(component("Rating"), "product.rating", "product.rating - 1"),
                everywhere("lists", badge="Rating"),
            ),
            (Edit(component("Price"), "formatPrice(cents)", "formatPrice(cents + 1)"), everywhere("lists")),
        ],
    }


def plain_kinds(framework: Framework, route: Route) -> dict[str, Variants]:
    util, prices, css = "src/util.js", "shared/prices.js", "src/style.css"
    return {
        "util function": [
            (Edit(util, '"☆"', '"-"'), everywhere("lists", badge="Rating")),
            (Edit(util, "count === 1", "count > 0"), everywhere("adds")),
            (Edit(util, "name.toLowerCase()", "name"), everywhere("searches")),
        ],
        "shared function that only the API calls": [
            (Edit(prices, "? 0 : SHIPPING_CENTS", "? SHIPPING_CENTS : 0"), everywhere("orders"))
        ],
        "API code": [
            (Edit("api/orders.js", "cents + shipping", "cents - shipping"), everywhere("orders")),
            (Edit("api/products.js", "product.id === id", "product.name === id"), everywhere("orders")),
        ],
        "CSS that hides something": [
            (Edit(css, ".rating {", ".rating {\n  display: none;"), everywhere("lists", badge="Rating")),
            (Edit(css, ".price {", ".price {\n  visibility: hidden;"), everywhere("lists")),
        ],
        "harmless edit": [
            (Edit(framework.route_file(route), "function add(", "// Keeps the order.\nfunction add("), set()),
            (Edit(util, "export function plural", "/** English only. */\nexport function plural"), set()),
            (Edit(util, '"★".repeat(rating)', '"".padEnd(rating, "★")'), set()),
        ],
    }


def choose(framework: Framework, how_many: int, seed: int) -> list[Mutation]:
    """Each ten are the seven component kinds and three plain kinds. The frameworks take the plain kinds in turn."""
    random = Random(f"{seed} {framework.name}")

    def endless() -> Iterator[Mutation]:
        plain = list(plain_kinds(framework, ROUTES[0]))
        for turn in count(FRAMEWORKS.index(framework) * 3, 3):
            kinds = [
                *component_kinds(framework, ROUTES[0]),
                *(plain[(turn + n) % len(plain)] for n in range(3)),
            ]
            for kind in random.sample(kinds, len(kinds)):
                route = random.choice(ROUTES)
                variants = component_kinds(framework, route) | plain_kinds(framework, route)
                yield Mutation(kind, *random.choice(variants[kind]))

    return list(islice(endless(), how_many))
