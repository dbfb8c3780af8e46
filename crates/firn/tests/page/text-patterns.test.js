import assert from "node:assert/strict";
import test from "node:test";

import { iconHintFrom, statesInClasses } from "../../../firn-engine/page/class-names.js";
import { routeOf, withoutBadge, withoutCounts } from "../../../firn-engine/page/text-patterns.js";

test("a badge is a count in brackets or in its own element, and no year or file's number", () => {
  assert.equal(withoutBadge("Inbox (12)"), "Inbox");
  assert.equal(withoutBadge("Inbox 99+", "99+"), "Inbox");
  for (const name of ["Report (2031)", "photo (2).png", "Chapter 3"]) assert.equal(withoutBadge(name), name);
});

test("numbers that count are blanked, and those that name are kept", () => {
  for (const [one, other] of [
    ["1 item", "3 items"],
    ["Total: 4", "Total: 12"],
    ["Clicked 0 times", "Clicked 10 times"],
    ["Cart has 2 lamps", "Cart has 3 lamps"],
  ])
    assert.equal(withoutCounts(one), withoutCounts(other));
  for (const [one, other] of [
    ["Invoice 7", "Invoice 8"],
    ["Order #7 shipped", "Order #8 shipped"],
    ["Invoice 7 is due", "Invoice 8 is due"],
  ])
    assert.notEqual(withoutCounts(one), withoutCounts(other));
});

test("a route has the parameters that may name a record", () => {
  const route = (path) => routeOf(new URL(path, "http://app.test"));
  assert.equal(route("/users?page=2&q=a#top"), route("/users"));
  assert.equal(route("/#/users?sort=name"), route("/#/users"));
  for (const other of ["/users?id=2", "/users/2", "/users#/2"])
    assert.notEqual(route(other), route("/users"));
});

test("classes name states in the usual spellings", () => {
  for (const [classes, states] of [
    ["switch on", "on"],
    ["tab is-active", "active"],
    ["row row--unread", "unread"],
    ["MuiTab-root Mui-selected", "selected"],
    ["Item_selected__3xK9a", "selected"],
    ["isChecked", "checked"],
    ["button icon action section", ""],
    ["fa fa-power-off", ""],
    ["disabled:opacity-50 ng-dirty fade-enter-active", ""],
  ])
    assert.equal(statesInClasses(classes), states, classes);
});

test("a hint changes with the icon, and not with its state or the pointer", () => {
  const hint = (own, inner = "", id = "") => iconHintFrom([id], own.split(" "), inner.split(" "));
  assert.equal(hint("btn", "fa fa-fw fa-bars", "main-menu"), "main-menu fa-bars");
  assert.equal(hint("css-1x2y3z", "DeleteIcon", ":r5:"), "DeleteIcon");
  assert.equal(hint("switch on hover"), hint("switch"));
  assert.notEqual(hint("btn pencil"), hint("btn trash"));
  assert.notEqual(hint("btn", "icon-play", "go"), hint("btn", "icon-pause", "go"));
});
