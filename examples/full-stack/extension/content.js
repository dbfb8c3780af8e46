/** Names the shop's cheapest product at the top of its page. */
async function showBargain() {
  /** @type {{ name: string, price: string }[]} */
  const products = await (await fetch("/products")).json();
  const [cheapest] = products.toSorted((one, other) => +one.price.slice(1) - +other.price.slice(1));
  const note = document.createElement("p");
  note.textContent = `Best price: ${cheapest.name}`;
  document.querySelector("h1")?.after(note);
}

if (document.title === "Lamp shop") showBargain();
