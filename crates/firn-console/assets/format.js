// Times, sizes and counts as words.

import { redraw } from "./render.js";

const TICK_MS = 1000;
const TIME = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "medium" });
let isTickDue = false;

/** @param {string | null} time */
export const when = (time) => (time ? TIME.format(new Date(time)) : "–");

/** @param {number} millis */
export function duration(millis) {
  const seconds = Math.floor(millis / 1000);
  if (millis < 1000) return `${Math.round(millis)} ms`;
  if (seconds < 60) return `${Number((millis / 1000).toFixed(1))} s`;
  const minutes = Math.floor(seconds / 60);
  const parts =
    minutes < 60
      ? [`${minutes} min`, `${seconds % 60} s`]
      : [`${Math.floor(minutes / 60)} h`, `${minutes % 60} min`];
  return parts.filter((part) => !part.startsWith("0")).join(" ");
}

/** The time since `start`. The page is drawn again each second while it shows one. @param {string} start */
function elapsed(start) {
  if (!isTickDue) setTimeout(() => ((isTickDue = false), redraw()), TICK_MS);
  isTickDue = true;
  return duration(Math.max(1, Math.round((Date.now() - Date.parse(start)) / 1000)) * 1000);
}

/** @param {string} status */
export const isUnderWay = (status) => status === "active" || status === "running";

/** @param {{ status: string, startedAt: string, durationMs?: number | null }} run */
export const lengthOf = ({ status, startedAt, durationMs }) =>
  isUnderWay(status)
    ? elapsed(startedAt)
    : typeof durationMs === "number"
      ? (status === "abandoned" ? "at least " : "") + duration(durationMs)
      : "–";

/** @param {number} bytes */
export const sizeOf = (bytes) =>
  bytes < 1000
    ? `${bytes} B`
    : bytes < 1e6
      ? `${(bytes / 1e3).toFixed(1)} KB`
      : `${(bytes / 1e6).toFixed(1)} MB`;

/** @param {number} number @param {string} noun */
export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
