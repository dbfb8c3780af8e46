import __Route__ from "./routes/__Route__.svelte";

export const routes = [
  // Each is imported eagerly.
  { path: "/__route__", name: "__Route__", component: __Route__ },
];

export function findRoute(path) {
  return routes.find((route) => route.path === path) ?? routes[0];
}
