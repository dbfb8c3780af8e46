// Reads source maps for the trace engine, which needs them to find duplicated modules but does not read them itself.

import { engine } from "./engine.js";

const BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const INLINE_MAP = /\/\/[#@] sourceMappingURL=data:[^,\s]*;base64,(\S+)\s*$/;

/**
 * A script's map, if it is in the trace's metadata or inline in the script. Nothing is fetched.
 * @param {{scriptId: string, scriptUrl: string, cachedRawSourceMap?: any}} wanted
 */
export async function resolveSourceMap({ scriptId, scriptUrl, cachedRawSourceMap }) {
  const map = cachedRawSourceMap ?? inlineMap(scriptId, scriptUrl);
  if (typeof map?.mappings !== "string" || !Array.isArray(map.sources)) return null;
  const sources = map.sources.map(String);
  const mappings = decodeMappings(map.mappings, sources);
  return { url: () => scriptUrl, sourceURLs: () => sources, mappings: () => mappings };
}

/** @param {string} scriptId @param {string} url */
function inlineMap(scriptId, url) {
  /** @type {any[]} */
  const scripts = engine.Handlers.ModelHandlers.Scripts.data().scripts;
  const script = scripts.find((script) => script.scriptId === scriptId && script.url === url);
  const encoded = script?.content?.match(INLINE_MAP)?.[1];
  if (!encoded) return null;
  const bytes = Uint8Array.from(atob(encoded), (character) => character.charCodeAt(0));
  return JSON.parse(new TextDecoder().decode(bytes));
}

/** @param {string} text @param {string[]} sources */
function decodeMappings(text, sources) {
  const mappings = [];
  let source = 0;
  for (const [lineNumber, line] of text.split(";").entries()) {
    let columnNumber = 0;
    for (const segment of line.split(",").filter(Boolean)) {
      const [columnStep, sourceStep] = decodeNumbers(segment);
      columnNumber += columnStep;
      source += sourceStep ?? 0;
      const sourceURL = sourceStep === undefined ? undefined : sources[source];
      mappings.push({ lineNumber, columnNumber, sourceURL });
    }
  }
  return mappings;
}

/** Base64 VLQ: five bits a digit, the sixth for "more follows"; a number's lowest bit is its sign. @param {string} segment */
function decodeNumbers(segment) {
  const numbers = [];
  let value = 0;
  let shift = 0;
  for (const character of segment) {
    const digit = BASE64.indexOf(character);
    value |= (digit & 31) << shift;
    shift += 5;
    if (digit & 32) continue;
    numbers.push(value & 1 ? -(value >>> 1) : value >>> 1);
    value = shift = 0;
  }
  return numbers;
}
