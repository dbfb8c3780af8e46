import { expect, test } from "@playwright/test";

async function add(page, title) {
  await page.locator("#new-todo").fill(title);
  await page.keyboard.press("Enter");
}

async function addThree(page) {
  for (const title of ["milk", "bread", "eggs"]) await add(page, title);
}

async function editSecond(page, title) {
  await addThree(page);
  await page.locator("#todo-list label").nth(1).dblclick();
  await page.locator(".editing .edit").fill(title);
}

async function shows(page, titles) {
  await expect(page.locator("#todo-list label")).toHaveText(titles);
}

async function stored(page, todos) {
  await expect
    .poll(() => page.evaluate(() => JSON.parse(localStorage["todos-vanillajs"])))
    .toMatchObject({ todos });
}

test.beforeEach(({ page }) => page.goto("./"));

test("starts with the focus in the field", async ({ page }) => {
  await expect(page.locator("#new-todo")).toBeFocused();
});

test("starts with no todos", async ({ page }) => {
  await expect(page.locator("#todo-list label")).toHaveCount(0);
  await stored(page, []);
});

test("hides the list and the footer when empty", async ({ page }) => {
  await expect(page.locator("#main")).toBeHidden();
  await expect(page.locator("#footer")).toBeHidden();
});

test("says what the field is for", async ({ page }) => {
  await expect(page.locator("#new-todo")).toHaveAttribute("placeholder", "What needs to be done?");
});

test("adds a todo", async ({ page }) => {
  await add(page, "milk");
  await shows(page, ["milk"]);
  await stored(page, [{ title: "milk", completed: false }]);
});

test("adds at the end", async ({ page }) => {
  await addThree(page);
  await shows(page, ["milk", "bread", "eggs"]);
  await stored(page, [{ title: "milk" }, { title: "bread" }, { title: "eggs" }]);
});

test("empties the field after adding", async ({ page }) => {
  await add(page, "milk");
  await expect(page.locator("#new-todo")).toHaveValue("");
});

test("keeps the focus after adding", async ({ page }) => {
  await add(page, "milk");
  await expect(page.locator("#new-todo")).toBeFocused();
});

test("trims a new title", async ({ page }) => {
  await add(page, "  milk  ");
  await stored(page, [{ title: "milk" }]);
});

test("ignores a blank title", async ({ page }) => {
  await add(page, "   ");
  await add(page, "milk");
  await stored(page, [{ title: "milk" }]);
});

test("takes a title in any script", async ({ page }) => {
  await add(page, "blåbær 牛奶");
  await shows(page, ["blåbær 牛奶"]);
});

test("shows the list and the footer after adding", async ({ page }) => {
  await add(page, "milk");
  await expect(page.locator("#main")).toBeVisible();
  await expect(page.locator("#footer")).toBeVisible();
});

test("completes a todo", async ({ page }) => {
  await addThree(page);
  await page.locator(".toggle").nth(0).check();
  await expect(page.locator("#todo-list li").nth(0)).toContainClass("completed");
  await expect(page.locator("#todo-list li").nth(1)).not.toContainClass("completed");
  await stored(page, [{ completed: true }, { completed: false }, { completed: false }]);
});

test("reopens a todo", async ({ page }) => {
  await add(page, "milk");
  await page.locator(".toggle").nth(0).check();
  await page.locator(".toggle").nth(0).uncheck();
  await expect(page.locator("#todo-list li").nth(0)).not.toContainClass("completed");
  await stored(page, [{ completed: false }]);
});

test("completes all", async ({ page }) => {
  await addThree(page);
  await page.locator("#toggle-all").check();
  await expect(page.locator("li.completed")).toHaveCount(3);
  await stored(page, [{ completed: true }, { completed: true }, { completed: true }]);
});

test("reopens all", async ({ page }) => {
  await addThree(page);
  await page.locator("#toggle-all").check();
  await page.locator("#toggle-all").uncheck();
  await expect(page.locator("li.completed")).toHaveCount(0);
  await stored(page, [{ completed: false }, { completed: false }, { completed: false }]);
});

test("ticks complete-all when the last is completed", async ({ page }) => {
  await add(page, "milk");
  await page.locator(".toggle").nth(0).check();
  await expect(page.locator("#toggle-all")).toBeChecked();
});

test("unticks complete-all when one is reopened", async ({ page }) => {
  await addThree(page);
  await page.locator("#toggle-all").check();
  await page.locator(".toggle").nth(1).uncheck();
  await expect(page.locator("#toggle-all")).not.toBeChecked();
});

test("unticks complete-all when one is added", async ({ page }) => {
  await add(page, "milk");
  await page.locator("#toggle-all").check();
  await add(page, "bread");
  await expect(page.locator("#toggle-all")).not.toBeChecked();
});

test("edits on a double click", async ({ page }) => {
  await addThree(page);
  await page.locator("#todo-list label").nth(1).dblclick();
  await expect(page.locator("#todo-list li").nth(1)).toContainClass("editing");
  await expect(page.locator(".editing .edit")).toHaveValue("bread");
});

test("gives the editor the focus", async ({ page }) => {
  await add(page, "milk");
  await page.locator("#todo-list label").nth(0).dblclick();
  await expect(page.locator(".editing .edit")).toBeFocused();
});

test("hides the other controls while editing", async ({ page }) => {
  await add(page, "milk");
  await page.locator("#todo-list label").nth(0).dblclick();
  await expect(page.locator(".toggle")).toBeHidden();
  await expect(page.locator("#todo-list label")).toBeHidden();
});

test("saves an edit on Enter", async ({ page }) => {
  await editSecond(page, "rolls");
  await page.keyboard.press("Enter");
  await shows(page, ["milk", "rolls", "eggs"]);
  await stored(page, [{ title: "milk" }, { title: "rolls" }, { title: "eggs" }]);
});

test("saves an edit on leaving it", async ({ page }) => {
  await editSecond(page, "rolls");
  await page.locator("#new-todo").click();
  await shows(page, ["milk", "rolls", "eggs"]);
  await stored(page, [{ title: "milk" }, { title: "rolls" }, { title: "eggs" }]);
});

test("ends editing after saving", async ({ page }) => {
  await editSecond(page, "rolls");
  await page.keyboard.press("Enter");
  await expect(page.locator("#todo-list li").nth(1)).not.toContainClass("editing");
});

test("trims an edit", async ({ page }) => {
  await editSecond(page, "  rolls  ");
  await page.keyboard.press("Enter");
  await shows(page, ["milk", "rolls", "eggs"]);
});

test("removes a todo that is edited to nothing", async ({ page }) => {
  await editSecond(page, "");
  await page.keyboard.press("Enter");
  await shows(page, ["milk", "eggs"]);
  await stored(page, [{ title: "milk" }, { title: "eggs" }]);
});

test("drops an edit on Escape", async ({ page }) => {
  await editSecond(page, "rolls");
  await page.keyboard.press("Escape");
  await shows(page, ["milk", "bread", "eggs"]);
  await stored(page, [{ title: "milk" }, { title: "bread" }, { title: "eggs" }]);
});

test("shows the remove button only on hover", async ({ page }) => {
  await add(page, "milk");
  await expect(page.locator(".destroy")).toBeHidden();
  await page.locator("#todo-list li").nth(0).hover();
  await expect(page.locator(".destroy")).toBeVisible();
});

test("removes a todo", async ({ page }) => {
  await addThree(page);
  await page.locator("#todo-list li").nth(1).hover();
  await page.locator("li:nth-child(2) .destroy").click();
  await shows(page, ["milk", "eggs"]);
  await stored(page, [{ title: "milk" }, { title: "eggs" }]);
});

test("hides the footer when the last is removed", async ({ page }) => {
  await add(page, "milk");
  await page.locator("#todo-list li").nth(0).hover();
  await page.locator(".destroy").click();
  await expect(page.locator("#footer")).toBeHidden();
});

test("counts one item", async ({ page }) => {
  await add(page, "milk");
  await expect(page.locator("#todo-count")).toHaveText("1 item left");
});

test("counts several items", async ({ page }) => {
  await addThree(page);
  await expect(page.locator("#todo-count")).toHaveText(/^3 items/);
});

test("counts only what is active", async ({ page }) => {
  await add(page, "milk");
  await page.locator(".toggle").nth(0).check();
  await expect(page.locator("#todo-count")).toHaveText("0 items left");
});

test("hides clear-completed while none is completed", async ({ page }) => {
  await addThree(page);
  await expect(page.locator("#clear-completed")).toBeHidden();
});

test("counts what clear-completed would remove", async ({ page }) => {
  await addThree(page);
  await page.locator(".toggle").nth(0).check();
  await expect(page.locator("#clear-completed")).toHaveText("Clear completed (1)");
});

test("clears what is completed", async ({ page }) => {
  await addThree(page);
  await page.locator(".toggle").nth(1).check();
  await page.locator("#clear-completed").click();
  await shows(page, ["milk", "eggs"]);
  await stored(page, [{ title: "milk" }, { title: "eggs" }]);
});

test("hides clear-completed after clearing", async ({ page }) => {
  await addThree(page);
  await page.locator(".toggle").nth(1).check();
  await page.locator("#clear-completed").click();
  await expect(page.locator("#clear-completed")).toBeHidden();
});

test("keeps the todos over a reload", async ({ page }) => {
  await addThree(page);
  await page.reload();
  await shows(page, ["milk", "bread", "eggs"]);
});

test("keeps what is completed over a reload", async ({ page }) => {
  await addThree(page);
  await page.locator(".toggle").nth(0).check();
  await page.reload();
  await expect(page.locator(".toggle").nth(0)).toBeChecked();
  await expect(page.locator(".toggle").nth(1)).not.toBeChecked();
});

test("filters the active", async ({ page }) => {
  await addThree(page);
  await page.locator(".toggle").nth(1).check();
  await page.getByRole("link", { name: "Active" }).click();
  await shows(page, ["milk", "eggs"]);
  await expect(page).toHaveURL(/#\/active$/);
});

test("filters the completed", async ({ page }) => {
  await addThree(page);
  await page.locator(".toggle").nth(1).check();
  await page.getByRole("link", { name: "Completed" }).click();
  await shows(page, ["bread"]);
  await expect(page).toHaveURL(/#\/completed$/);
});

test("shows all again", async ({ page }) => {
  await addThree(page);
  await page.getByRole("link", { name: "Completed" }).click();
  await page.getByRole("link", { name: "All" }).click();
  await shows(page, ["milk", "bread", "eggs"]);
});

test("marks the chosen filter", async ({ page }) => {
  await add(page, "milk");
  await expect(page.getByRole("link", { name: "All" })).toContainClass("selected");
  await page.getByRole("link", { name: "Active" }).click();
  await expect(page.getByRole("link", { name: "Active" })).toContainClass("selected");
  await expect(page.getByRole("link", { name: "All" })).not.toContainClass("selected");
});

test("follows the back button", async ({ page }) => {
  await addThree(page);
  await page.locator(".toggle").nth(1).check();
  await page.getByRole("link", { name: "Active" }).click();
  await page.getByRole("link", { name: "Completed" }).click();
  await shows(page, ["bread"]);
  await page.goBack();
  await shows(page, ["milk", "eggs"]);
});

test("keeps the filter over a reload", async ({ page }) => {
  await addThree(page);
  await page.locator(".toggle").nth(1).check();
  await page.getByRole("link", { name: "Completed" }).click();
  await page.reload();
  await shows(page, ["bread"]);
});

test("opens a filter by its address", async ({ page }) => {
  await addThree(page);
  await page.locator(".toggle").nth(1).check();
  await page.goto("./#/active");
  await shows(page, ["milk", "eggs"]);
});

test("takes a completed todo out of the active", async ({ page }) => {
  await addThree(page);
  await page.getByRole("link", { name: "Active" }).click();
  await page.locator(".toggle").nth(0).click();
  await shows(page, ["bread", "eggs"]);
});
