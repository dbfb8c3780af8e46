const ENTRY = "/pack/node_modules/@paulirish/trace_engine/models/trace/trace.js";

/** Chrome DevTools' trace engine. Its times are in microseconds unless a name says otherwise. @type {any} */
export const engine = await import(ENTRY);
