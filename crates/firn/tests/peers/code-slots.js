// The input-otp component: one invisible field, whose digits are drawn in six slots.

import { OTPInput } from "input-otp";
import { createElement } from "react";
import { createRoot } from "react-dom/client";

const slot = ({ char }, key) =>
  createElement("div", { key, style: { width: 40, height: 40, border: "1px solid" } }, char);
const render = ({ slots }) => createElement("div", { style: { display: "flex" } }, slots.map(slot));

createRoot(globalThis.document.querySelector("#slots")).render(
  createElement(OTPInput, { name: "code", "aria-label": "Code", maxLength: 6, render }),
);
