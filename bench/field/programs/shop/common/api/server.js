import express from "express";
import { placeOrder } from "./orders.js";
import { listProducts } from "./products.js";

const app = express();
app.use(express.json());
app.get("/api/health", (request, response) => response.json({ pid: process.pid }));
app.get("/api/lists/:list", listProducts);
app.post("/api/orders", placeOrder);

const port = process.env.PORT ?? 3000;
app.listen(port, "127.0.0.1", (error) => {
  if (error) throw error;
  console.log(`API listening on http://127.0.0.1:${port}`);
});
