import { svelte } from "@sveltejs/vite-plugin-svelte";
import { server } from "./dev-server.js";

export default { plugins: [svelte()], server };
