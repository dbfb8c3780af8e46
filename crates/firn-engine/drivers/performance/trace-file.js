import { Refusal } from "./refusal.js";

export const RECORD_AGAIN = "give a trace recorded by firn or saved from Chrome DevTools' Performance panel";

/** @returns {Promise<{events: any[], metadata: Record<string, any>}>} */
export async function readTrace() {
  const file = await fetchPieces();
  if (file.size === 0) throw new Refusal("the trace is empty", RECORD_AGAIN);
  const json = parse(await decode(file));
  const entries = Array.isArray(json) ? json : json?.traceEvents;
  if (!Array.isArray(entries)) throw new Refusal("not a trace: it has no traceEvents list", RECORD_AGAIN);
  if (entries.length === 0) throw new Refusal("the trace has no events", RECORD_AGAIN);
  const events = entries.filter((entry) => typeof entry?.ph === "string" && typeof entry.name === "string");
  if (events.length === 0) throw new Refusal("not a trace: its entries are not trace events", RECORD_AGAIN);
  return { events, metadata: { ...json.metadata } };
}

async function fetchPieces() {
  const pieces = [];
  for (;;) {
    /** @type {Response} */
    const response = await fetch(`/trace/${pieces.length}`, { cache: "no-store" });
    if (response.status === 404) return new Blob(pieces);
    if (!response.ok) throw new Error(`piece ${pieces.length} of the trace: status ${response.status}`);
    pieces.push(await response.arrayBuffer());
  }
}

/** The file's text, decompressed if it is gzip. Decoding as UTF-8 drops a byte order mark. @param {Blob} file */
async function decode(file) {
  const [first, second] = new Uint8Array(await file.slice(0, 2).arrayBuffer());
  if (first !== 0x1f || second !== 0x8b) return file.text();
  try {
    return await new Response(file.stream().pipeThrough(new DecompressionStream("gzip"))).text();
  } catch {
    throw new Refusal("the trace's gzip data is damaged or cut short", RECORD_AGAIN);
  }
}

/** @param {string} text */
function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    throw new Refusal("not a trace: it is not JSON, is cut short, or is over 512 MB", RECORD_AGAIN);
  }
}
