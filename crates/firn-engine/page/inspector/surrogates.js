// Stored strings may hold half a surrogate pair, as compressed data does, which the engine's strings cannot. Such a code unit
// travels as a marker and four hex digits, and `storage/surrogates.rs` writes that as JSON's own escape.

const MARKER = "\u{10fffd}";
const LONE_OR_MARKER = /\\\\|\\u(d[89a-f]..)|\u{10fffd}/gu;

/** @template T @param {T} data @returns {T} */
export function withMarkers(data) {
  const marked = (/** @type {string} */ found, /** @type {string | undefined} */ unit) =>
    unit ? MARKER + unit : found === MARKER ? `${MARKER}dbff${MARKER}dffd` : found;
  return JSON.parse(JSON.stringify(data).replace(LONE_OR_MARKER, marked));
}

/** @template T @param {T} data @returns {T} */
export const withoutMarkers = (data) => JSON.parse(JSON.stringify(data).replaceAll(MARKER, "\\u"));
