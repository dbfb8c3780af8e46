/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const order = /** @type {HTMLFormElement} */ (byId("order"));
/** @type {string[]} */
const cart = [];

/** @param {{ name: string, price: string }} product */
function productRow({ name, price }) {
  const button = document.createElement("button");
  button.textContent = "Add";
  button.ariaLabel = `Add ${name}`;
  button.addEventListener("click", () => {
    cart.push(name);
    byId("cart").textContent = `In your cart: ${cart.join(", ")}`;
  });
  const row = document.createElement("li");
  row.append(`${name}, ${price} `, button);
  return row;
}

order.addEventListener("submit", async (event) => {
  event.preventDefault();
  const body = new URLSearchParams({ name: String(new FormData(order).get("name")) });
  for (const product of cart) body.append("product", product);
  byId("receipt").textContent = await (await fetch("orders", { method: "POST", body })).text();
});

byId("products").append(...(await (await fetch("products")).json()).map(productRow));
