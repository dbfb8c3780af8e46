/** Vite's `server` options. */
export const server = {
  host: "127.0.0.1",
  port: Number(process.env.PORT ?? 5173),
  strictPort: true,
  proxy: { "/api": process.env.API_URL ?? "http://127.0.0.1:3000" },
};
