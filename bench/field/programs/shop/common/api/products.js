import { readFileSync } from "node:fs";

const lists = JSON.parse(readFileSync(new URL("catalog.json", import.meta.url), "utf8"));

export function findProduct(id) {
  return Object.values(lists)
    .flat()
    .find((product) => product.id === id);
}

export function listProducts(request, response) {
  const products = lists[request.params.list];
  if (!products) return response.status(404).json({ error: "There is no such list." });
  response.json(products);
}
