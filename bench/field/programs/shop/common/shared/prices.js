const SHIPPING_CENTS = 500;
const FREE_SHIPPING_FROM_CENTS = 20000;

export function formatPrice(cents) {
  return `$${(cents / 100).toFixed(2)}`;
}

export function subtotal(items) {
  return items.reduce((sum, item) => sum + item.cents, 0);
}

/** Only the API calls this. */
export function shipping(cents) {
  return cents >= FREE_SHIPPING_FROM_CENTS ? 0 : SHIPPING_CENTS;
}
