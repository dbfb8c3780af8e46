async function request(path, options) {
  const response = await fetch(`/api${path}`, options);
  if (!response.ok) throw new Error(`The shop answered with ${response.status}`);
  return response.json();
}

export function loadProducts(list) {
  return request(`/lists/${list}`);
}

export function sendOrder(items) {
  return request("/orders", {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ ids: items.map((item) => item.id) }),
  });
}
