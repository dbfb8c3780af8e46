"""The shop's ten routes, with the products that each lists and its four checks."""

from dataclasses import dataclass

Json = dict[str, object]
MATERIALS = ["Brass", "Oak", "Paper"]
SHIPPING_CENTS = 500


@dataclass(frozen=True)
class Route:
    name: str
    heading: str
    noun: str
    cents: int
    """The price of its first product. The others cost two and three times as much."""
    badge: str
    """The shared component that it shows beside each price."""

    @property
    def slug(self) -> str:
        return self.name.lower()

    @property
    def product_names(self) -> list[str]:
        return [f"{material} {self.noun}" for material in MATERIALS]

    def check_names(self, *kinds: str) -> set[str]:
        return {f"{self.slug}-{kind}" for kind in kinds}

    def products(self) -> list[Json]:
        return [
            {"id": f"{self.slug}-{n}", "name": name, "cents": self.cents * n, "rating": n + 2, "stock": n * 4}
            for n, name in enumerate(self.product_names, 1)
        ]

    def checks(self) -> list[Json]:
        first, second, _ = self.product_names
        badges = {
            "Rating": ["★★★☆☆", "★★★★☆", "★★★★★"],
            "Stock": ["4 in stock", "8 in stock", "12 in stock"],
        }
        steps: dict[str, list[Json]] = {
            "lists": [
                shows("h1", self.heading),
                shows(".price", *(dollars(self.cents * n) for n in (1, 2, 3))),
                shows(f".{self.badge.lower()}", *badges[self.badge]),
            ],
            "searches": [
                {"action": "fill", "locator": {"label": "Search"}, "value": "oak"},
                shows(".name", second),
            ],
            "adds": [
                click(f"Add {first}"),
                click(f"Add {second}"),
                shows(".total", f"2 items for {dollars(self.cents * 3)}"),
            ],
            "orders": [
                click(f"Add {first}"),
                click("Place order"),
                shows("[role=status]", f"Ordered for {dollars(self.cents + SHIPPING_CENTS)}"),
            ],
        }
        navigate = {"action": "navigate", "url": f"/{self.slug}", "timeoutMs": 20_000}
        return [
            {"name": f"{self.slug}-{name}", "type": "page", "stepTimeoutMs": 1500, "steps": [navigate, *rest]}
            for name, rest in steps.items()
        ]


def dollars(cents: int) -> str:
    return f"${cents / 100:.2f}"


def click(button: str) -> Json:
    return {"action": "click", "locator": {"role": "button", "name": button}}


def shows(css: str, *texts: str) -> Json:
    return {"action": "assert", "locator": {"css": css}, "texts": texts, "exact": True}


CART = Route("Cart", "Your cart", "tray", 1250, "Stock")
ROUTES = [
    Route("Lamps", "Lamps for every room", "lamp", 4900, "Rating"),
    Route("Chairs", "Chairs and stools", "chair", 8900, "Stock"),
    Route("Tables", "Tables large and small", "table", 15900, "Stock"),
    Route("Shelves", "Shelves for books", "shelf", 6400, "Stock"),
    Route("Mirrors", "Framed mirrors", "mirror", 5500, "Rating"),
    Route("Clocks", "Wall clocks", "clock", 3200, "Rating"),
    Route("Gifts", "Small gifts", "box", 900, "Stock"),
    Route("Sale", "On sale this week", "vase", 1500, "Stock"),
    Route("Wishlist", "Your wishlist", "screen", 7300, "Rating"),
    CART,
]
CHECKS = [check for route in ROUTES for check in route.checks()]
CHECK_NAMES = {str(check["name"]) for check in CHECKS}
