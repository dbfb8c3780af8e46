import { createRouter, createWebHistory } from "vue-router";
import __Route__ from "./routes/__Route__.vue";

export const routes = [
  // Each is imported eagerly.
  { path: "/__route__", name: "__Route__", component: __Route__ },
];

export const router = createRouter({
  history: createWebHistory(),
  routes: [{ path: "/", redirect: routes[0].path }, ...routes],
});
