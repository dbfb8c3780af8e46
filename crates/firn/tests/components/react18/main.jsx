/** @jsxImportSource react18 */
import { createRoot } from "react-dom18/client";
import { App } from "./App.jsx";

createRoot(document.getElementById("app")).render(<App />);
