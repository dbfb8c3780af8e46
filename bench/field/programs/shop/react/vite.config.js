import react from "@vitejs/plugin-react";
import { server } from "./dev-server.js";

export default { plugins: [react()], server };
