export function matches(product, query) {
  return product.name.toLowerCase().includes(query.trim().toLowerCase());
}

export function plural(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function stars(rating) {
  return "★".repeat(rating).padEnd(5, "☆");
}
