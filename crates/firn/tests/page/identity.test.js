import assert from "node:assert/strict";
import test from "node:test";

import { differenceOf } from "../../../firn-engine/page/identity.js";

const [HOLDER, LIST] = [7, 8];

function control(label, more = {}) {
  const [texts, statuses] = [more.texts ?? [], more.statuses ?? []];
  const title = texts.find((text) => !statuses.includes(text)) ?? "";
  const usual = { role: "button", baseLabel: label, navigates: false, destination: "", kind: "group" };
  const place = {
    qualifiers: [],
    section: "",
    route: "/?",
    pageText: 1,
    twins: 1,
    containerKey: HOLDER,
    list: LIST,
  };
  return {
    label,
    texts,
    statuses,
    title,
    values: [],
    hasOwnTitle: true,
    time: 0,
    ...usual,
    ...place,
    ...more,
  };
}

const row = (texts, more) => control("Delete", { kind: "row", twins: 3, texts, ...more });
const action = (around, more) => ({ around: new Set(around), isInput: false, isOnControl: false, ...more });
const difference = (was, now, own = null) => differenceOf(was, now, (text) => text === "Post", own);

test("its own name counts, whoever changed it", () => {
  const [one, many] = [control("Delete (1)"), control("Delete (250)")];
  assert.equal(difference(one, many), "label");
  assert.equal(difference(one, many, action([HOLDER])), "label");
  const inbox = (label) => control(label, { baseLabel: "Inbox", navigates: true });
  assert.equal(difference(inbox("Inbox (1)"), inbox("Inbox (2)")), null);
});

test("a row is another one when a text takes the place of another", () => {
  assert.equal(difference(row(["Ada", "ada@a.test"]), row(["Bo", "ada@a.test"])), "subject");
  assert.equal(difference(row(["Ada", "ada@a.test"]), row(["Ada", "ada@b.test"])), "subject");
  assert.equal(difference(row(["Ada"]), row(["Ada", "Saved a moment ago"])), null);
});

test("a status may change in a row that its title tells apart", () => {
  const job = (status, more) => row(["Backup", status], { statuses: [status], ...more });
  assert.equal(difference(job("Running"), job("Done")), null);
  assert.equal(difference(job("Running", { hasOwnTitle: false }), job("Done")), "subject");
});

test("the agent's own action may change a row's figures, but not its title", () => {
  assert.equal(difference(row(["Lamp", "1"]), row(["Lamp", "2"]), action([HOLDER])), null);
  assert.equal(difference(row(["Lamp", "1"]), row(["Sofa", "1"]), action([HOLDER])), "subject");
  const only = (number) => row(["Invoice", number], { twins: 1 });
  assert.equal(difference(only("7"), only("8"), action([])), "subject");
});

test("a dialog's question counts, even after the agent's own action", () => {
  const asking = (question) => control("Yes", { kind: "dialog", texts: [question] });
  assert.equal(difference(asking("Delete Ada?"), asking("Delete Bo?")), "subject");
  assert.equal(difference(asking("Delete Ada?"), asking("Delete Bo?"), action([HOLDER])), "subject");
});

test("a neighbour's count is no matter, unless it is a price or a selection", () => {
  const beside = (text) => control("Go", { texts: [text] });
  assert.equal(difference(beside("3 online"), beside("4 online")), null);
  assert.equal(difference(beside("1 selected"), beside("250 selected")), "subject");
  assert.equal(difference(beside("Total $20"), beside("Total $200")), "subject");
  assert.equal(difference(beside("Total $20"), beside("Total $200"), action([])), null);
  assert.equal(difference(beside("Ada"), beside("Bo"), action([])), "subject");
});

test("another route ends what acts on its content, and not what navigates", () => {
  const elsewhere = { route: "/users/2?", pageText: 2 };
  assert.equal(difference(control("Save"), control("Save", elsewhere)), "route");
  assert.equal(difference(control("Save"), control("Save", { ...elsewhere, pageText: 1 })), null);
  assert.equal(difference(control("Bills"), control("Bills", { ...elsewhere, navigates: true })), null);
  assert.equal(difference(row(["Ada"]), row(["Ada"], elsewhere), action([LIST])), null);
});

test("among twins the section counts", () => {
  assert.equal(difference(row(["Bills"], { qualifiers: ["Post"] }), row(["Bills"])), null);
  assert.equal(difference(row(["Bills"], { qualifiers: ["Phone"] }), row(["Bills"])), "subject");
});
