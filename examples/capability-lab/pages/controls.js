/** @param {string} text */
const say = (text) => document.querySelector("[role=status]")?.replaceChildren(text);

/** @param {string} selector @param {string} type @param {(event: Event) => void} listener */
function on(selector, type, listener) {
  for (const element of document.querySelectorAll(selector)) element.addEventListener(type, listener);
}

on("form", "submit", (event) => {
  event.preventDefault();
  say(`Saved ${new FormData(/** @type {HTMLFormElement} */ (event.target)).get("name")}`);
});
on("[type=file]", "change", async ({ target }) => {
  say(`Read ${await /** @type {HTMLInputElement} */ (target).files?.[0].text()}`);
});
on(".remove", "click", ({ target }) => /** @type {Element} */ (target).closest("tr")?.remove());
on("[data-testid=tip]", "mouseenter", () => say("Hovered"));
on("[data-testid=tip]", "dblclick", () => say("Clicked twice"));
on("#rename", "click", () => say(`Renamed to ${prompt("New name?")}`));
on("#tray", "dragover", (event) => event.preventDefault());
on("#tray", "drop", () => say("Dropped"));
