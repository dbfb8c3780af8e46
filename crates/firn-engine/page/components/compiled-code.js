// Finds calls and their arguments in the text of a function that a template or JSX compiler wrote.

import { codeOf } from "./reading.js";

/** @import { Call, FunctionPlace, Span } from "./types.js" */

/** Comments, strings, and regular expressions after an operator. */
const OPAQUE_TOKEN =
  /\/\*[^]*?\*\/|\/\/.*|"(?:\\[^]|[^"\\\n])*"|'(?:\\[^]|[^'\\\n])*'|`(?:\\[^]|\$\{(?:[^{}]|\{[^{}]*\})*\}|[^`\\])*`|\/(?<=(?:[(,=:[!&|?{;>]|return)\s*\/)(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n[])+\//g;

export class CompiledCode {
  /** @param {Function} code */
  constructor(code) {
    this.code = code;
    this.text = codeOf(code);
    /** The text with comments blanked and literals filled, so that each bracket and comma left is syntax. */
    this.syntax = this.text.replace(OPAQUE_TOKEN, (token) =>
      (/^\/[*/]/.test(token) ? " " : "#").repeat(token.length),
    );
  }

  /** The comma-separated items inside the bracket at this offset. @param {number} open */
  listAt(open) {
    /** @type {Span[]} */
    const items = [];
    let [depth, from, end] = [0, open + 1, open];
    for (; end < this.syntax.length; end++) {
      const character = this.syntax[end];
      if ("([{".includes(character)) depth++;
      else if (")]}".includes(character)) depth--;
      if (depth && (depth > 1 || character !== ",")) continue;
      const item = this.syntax.slice(from, end);
      const [start, stop] = [end - item.trimStart().length, from + item.trimEnd().length];
      if (start < stop) items.push({ start, end: stop, text: this.text.slice(start, stop) });
      from = end + 1;
      if (!depth) break;
    }
    return { items, end };
  }

  /** @param {RegExp} callee A global pattern that ends with the opening parenthesis. */
  calls(callee) {
    /** @type {Call[]} */
    const calls = [];
    for (const { index: start, 0: match } of this.syntax.matchAll(callee)) {
      const { items: args, end } = this.listAt(start + match.length - 1);
      let parent = calls.at(-1);
      while (parent && parent.end < start) parent = parent.parent;
      calls.push({ start, end, args, parent });
    }
    return calls;
  }

  /** The values of an object literal by key, or null if its keys cannot be told. @param {Span | undefined} span */
  fields(span) {
    /** @type {Map<string, Span>} */
    const fields = new Map();
    if (!span || span.text === "null") return fields;
    if (!span.text.startsWith("{")) return null;
    for (const item of this.listAt(span.start).items) {
      const key = /^(?:([\w$]+)|"([^"\\]*)")(?::\s*|$)/.exec(item.text);
      if (!key) return null;
      fields.set(key[1] ?? key[2], { ...item, text: item.text.slice(key[0].length) });
    }
    return fields;
  }

  /** @param {number} offset @param {string} [file] @returns {FunctionPlace | null} */
  placeAt(offset, file) {
    // V8 locates a function at the parenthesis before its parameters, and an arrow function at its start.
    const head = /^(?:(?=(?:async\s*)?[\w$]+\s*=>|async\s*\()|[\w$\s*]*(?=\())/.exec(this.syntax);
    if (!head) return null;
    const lines = this.text.slice(head[0].length, offset).split(/\r\n|[\n\r\u2028\u2029]/);
    return { function: this.code, line: lines.length - 1, column: lines[lines.length - 1].length, file };
  }
}

/** The value of a plain string literal. @param {Span | undefined} span */
export const stringIn = (span) => /^"([^"\\]*)"$/.exec(span?.text ?? "")?.[1];

/** The place of a function itself. @param {Function} code @returns {FunctionPlace} */
export const placeOfFunction = (code) => ({ function: code, line: 0, column: 0 });
