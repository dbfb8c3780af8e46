import { shipping, subtotal } from "../shared/prices.js";
import { findProduct } from "./products.js";

/** Orders are priced and not stored, so no check depends on an earlier one. */
export function placeOrder(request, response) {
  const items = request.body.ids.map(findProduct);
  if (items.length === 0) return response.status(400).json({ error: "The order is empty." });
  const cents = subtotal(items);
  response.status(201).json({ count: items.length, cents: cents + shipping(cents) });
}
