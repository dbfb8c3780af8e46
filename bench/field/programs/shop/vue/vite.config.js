import vue from "@vitejs/plugin-vue";
import { server } from "./dev-server.js";

export default { plugins: [vue()], server };
