// A project's server: its folder's files, and an API. The tests edit copies of it.

import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { env, pid } from "node:process";

import { price } from "./shared.js";

function order() {
  throw new Error(`no stock at ${env.DEPOT_TOKEN}, api_key=sk-live-0123456789abcdef`);
}

function answer(path) {
  if (path === "/api/pid") return String(pid);
  if (path === "/api/price") return String(price());
  if (path === "/api/order") return order();
  return readFileSync(path.endsWith(".js") ? `.${path}` : "index.html");
}

createServer((request, response) => {
  const [path] = request.url.split("?");
  if (path === "/api/crash") order();
  if (path !== "/favicon.ico") console.log(`${request.method} ${path}`);
  try {
    response.setHeader("content-type", path.endsWith(".js") ? "text/javascript" : "text/html");
    response.end(answer(path));
  } catch (error) {
    response.writeHead(500).end("Sorry");
    // Like Express, it answers first.
    setTimeout(() => console.error(error), 20);
  }
}).listen(env.PORT, "127.0.0.1");
