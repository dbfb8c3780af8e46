import { env } from "node:process";

import { svelte } from "@sveltejs/vite-plugin-svelte";
import vue from "@vitejs/plugin-vue";

/** React 18 is installed under an alias, but its renderer asks for `react`. */
const react18 = {
  name: "react18",
  resolveId(id, importer) {
    return id === "react" && importer?.includes("react-dom18")
      ? this.resolve("react18", importer, { kind: "require-call" })
      : null;
  },
};

export default {
  plugins: [vue(), svelte({ configFile: false })],
  cacheDir: env.CACHE_DIR,
  server: { host: "127.0.0.1", port: Number(env.PORT), strictPort: true },
  optimizeDeps: {
    // A dependency that Vite finds late makes it reload the page.
    include: ["react/jsx-dev-runtime", "react-dom/client", "react18/jsx-dev-runtime", "react-dom18/client"],
    rolldownOptions: { plugins: [react18] },
  },
};
