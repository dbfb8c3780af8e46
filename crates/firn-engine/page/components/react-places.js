// Where the tag of a React fiber is written.

import { CompiledCode, stringIn } from "./compiled-code.js";
import { typeName } from "./props.js";
import { currentFiber, latestElement } from "./react-fibers.js";
import { ownValue } from "./reading.js";

/** @import { Internal, Place, ScriptPlace } from "./types.js" */

const JSX_CALL = /[\w$]*jsxDEV[\w$]*\)?\(/g;

/** The code of the component that wrote the fiber's tag. @param {Internal} fiber */
function ownerCode({ _debugOwner: owner }) {
  const type = owner?.type && currentFiber(owner).type;
  const render = ownValue(ownValue(type, "prototype"), "render") ?? ownValue(type, "render") ?? type;
  return typeof render === "function" ? new CompiledCode(render) : null;
}

/** React 18 and older keep the place that the JSX compiler noted. @param {Internal} fiber @returns {Place} */
function notedPlace(fiber) {
  const { fileName: file, lineNumber: line, columnNumber: column } = fiber._debugSource;
  // @vitejs/plugin-react 4 adds lines before the JSX is compiled, so only the source map has the true line.
  const code = document.querySelector("script[src$='/@vite/client']") ? ownerCode(fiber) : null;
  const note = new RegExp(`lineNumber: ${line},\\s*columnNumber: ${column}\\b`);
  const calls = code?.calls(JSX_CALL).filter(({ args }) => note.test(args[4]?.text ?? "")) ?? [];
  const opens = typeName(fiber.elementType) ?? typeName(fiber.type);
  if (calls.length === 1) return code?.placeAt(calls[0].start, file) ?? { file };
  return opens ? { file, line, column, opens } : { file };
}

/** The frames below React's `jsx` in the stack that React 19.1 and later record. @param {Internal} error */
function framesIn(error) {
  const stack = typeof error === "string" ? error : error?.stack;
  if (typeof stack !== "string" || /\bUnknownOwner\b/.test(stack)) return [];
  return stack
    .split("\n")
    .filter((line) => /^\s+at /.test(line))
    .slice(1);
}

/** @param {string | undefined} frame @returns {ScriptPlace | null} */
function framePlace(frame) {
  const match = /^\s+at (?:.*? \()?([a-z-]+:\/\/.*):(\d+):(\d+)\)?$/.exec(frame ?? "");
  // A server component's frames are in no script of the page.
  if (!match || /^(about|rsc):/.test(match[1])) return null;
  return { url: match[1], line: Number(match[2]), column: Number(match[3]) };
}

/** The only tag in the owner's code that could have given the fiber's props. @param {Internal} fiber */
function onlyMatchingTag(fiber) {
  const code = ownerCode(fiber);
  const props = fiber.pendingProps;
  const isHost = typeof fiber.type === "string";
  const calls = code?.calls(JSX_CALL).filter(({ args }) => {
    const tag = stringIn(args[0]);
    if (isHost ? tag !== fiber.type : tag) return false;
    const fields = code.fields(args[1]);
    if (!fields) return true;
    if (fields.size !== Object.keys(props).length) return false;
    return [...fields].every(
      ([key, span]) =>
        Object.hasOwn(props, key) && [undefined, ownValue(props, key)].includes(stringIn(span)),
    );
  });
  return calls?.length === 1 ? code?.placeAt(calls[0].start) : null;
}

/** @param {Internal} fiber A fiber, or the record of a server component. @param {string[]} unknown @returns {Place | null} */
export function reactPlace(fiber, unknown) {
  if (fiber._debugSource) return notedPlace(fiber);
  const latest = fiber.alternate && framePlace(framesIn(latestElement(fiber)?._debugStack)[0]);
  if (latest) return latest;
  const frames = framesIn(fiber._debugStack);
  const first = framePlace(frames[0]);
  if (!first || !fiber.alternate || !fiber._debugOwner) return first;
  // A fiber keeps the stack of its first render, even if another branch or a hot update has reused it since.
  const isFromOwner = /react.stack.bottom.frame/.test(frames[1] ?? "");
  const matched = isFromOwner && onlyMatchingTag(fiber);
  if (matched) return matched;
  if (first.url.includes("node_modules")) return first;
  const name = typeName(fiber.type) ?? "Anonymous";
  unknown.push(`the place of <${name}> is that of its first render; React does not record a later change`);
  return first;
}

/** @param {Internal} fiber */
export function whyNoReactPlace(fiber) {
  if ("_debugSource" in fiber)
    return "React has no place for this tag, as in a library or a call of createElement";
  if (!("_debugStack" in fiber)) return "React 19.0 records no places; 19.1 and later do";
  if (/\bUnknownOwner\b/.test(fiber._debugStack?.stack))
    return "React recorded no place for this tag: it stops after 10,000 elements in quick succession";
  return "React has no place for this tag in the page's scripts, as in a server component";
}
