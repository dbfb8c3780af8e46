"""Faults are planted in the cart, and firn must name the file and line of each."""

import re

from field.shop.mutations import CLEARED, syntax_error, template_error
from field.shop.routes import CART
from field.shop.shop import Edit, Shop
from field.trial import Wrong

PLACE_ORDER = 'role=button[name="Place order"]'
OVERLAY_TEXT = "fix the code to dismiss"


def server_exception(shop: Shop) -> str:
    with shop.edited(Edit("api/orders.js", "subtotal(items)", "subtotal(items.first.parts)")) as place:
        shop.open_cart()
        shop.firn("click", f'role=button[name="Add {CART.product_names[0]}"]')
        reply = shop.firn("click", PLACE_ORDER)
    expect(reply, rf"server error in api\b.*TypeError.*\n +at (\S+ )?{re.escape(place)}:\d+", place)
    return f"{place}, in the click's reply"


def page_exception(shop: Shop) -> str:
    with shop.edited(Edit(shop.framework.route_file(CART), CLEARED, "LIST.owner.name")) as place:
        shop.open_cart()
        shop.firn("click", 'role=button[name="Clear"]')
        reply = shop.firn("diagnostics")
    expect(reply, rf"{re.escape(place)}:\d+", place)
    return f"{place}, by diagnostics"


def script_build_error(shop: Shop) -> str:
    return build_error(shop, syntax_error(shop.framework, CART))


def template_build_error(shop: Shop) -> str:
    return build_error(shop, template_error(shop.framework, CART))


def build_error(shop: Shop, edit: Edit) -> str:
    shop.open_cart()
    with shop.edited(edit) as place:
        shop.firn("wait", "30", "--text", OVERLAY_TEXT)
        reply = shop.firn("snapshot", "-i")
    expect(reply, rf"build error at {re.escape(place)}:\d+: \S", place)
    return f"{place}, in the next reply"


def source(shop: Shop) -> str:
    shop.open_cart()
    elements = [
        (PLACE_ORDER, "Cart", shop.place(shop.framework.route_file(CART), "Place order")),
        ("css=li:first-child .price", "Price", shop.place(shop.framework.component_file("Price"), "<span")),
    ]
    for target, component, place in elements:
        reply = shop.firn("source", target)
        expect(reply, rf"{re.escape(place)}\b", place)
        expect(reply, rf"(?<!/)\b{component}\b(?!\.\w)", f"the component {component}")
    return " and ".join(place for _, _, place in elements)


def expect(reply: str, pattern: str, what: str) -> None:
    if not re.search(pattern, reply):
        raise Wrong(f"the reply does not name {what}: {reply}")


CASES = [server_exception, page_exception, script_build_error, template_build_error, source]
