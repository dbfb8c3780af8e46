// Classifies texts by their words alone. The word lists are English; without a match, firn is stricter.

const STATUS = new RegExp(
  `^(?:${`active|inactive|on|off|online|offline|idle|busy|ready|new|open|closed|pending|queued|waiting|running|paused|
    stopped|started|done|completed?|finished|failed|passed|ok|error|success|paid|unpaid|shipped|delivered|sent|draft|
    published|live|saved|unsaved|synced|read|unread|approved|rejected|enabled|disabled|connected|disconnected|away|
    in progress|(?:all )?changes saved|unsaved changes|(?:sav|load|sync|process|upload|connect|updat|typ)ing`.replace(
    /\n */g,
    "",
  )})[.!…]*$`,
  "i",
);
/** @param {string} verbs */
const startingWith = (verbs) => new RegExp(`^\\W*(${verbs.split(/\s+/).join("|")})\\b`, "i");
const RECORD_VERB =
  startingWith(`delete remove discard erase destroy drop trash archive revoke ban block suspend deactivate
  disable terminate approve reject decline accept refund void ship merge transfer unpublish unlink promote`);
const RISKY_VERB =
  startingWith(`empty clear cancel close\\s+\\w+ pay buy charge send submit publish confirm apply mark
  move reset restore deploy ok yes`);
const PAGING =
  /^(?:go to )?(?:next|prev(?:ious)?|back|forward|older|newer)\b|^[<>‹›«»←→]+$|-(?:next|prev)\b/i;
/** Query parameters that say how a list is shown, and not which record is shown. */
const VIEW_PARAMETER =
  /^(q|s|o|query|search|page|per_?page|sort.*|order.*|dir|filter.*|limit|offset|tab|view|utm_.*)$/i;

/** @param {string} text */
export const hasWords = (text) => /\p{L}/u.test(text);

/** Whether the text has letters or digits, unlike an icon's glyph. @param {string} text */
export const isReadable = (text) => /[\p{L}\p{N}]/u.test(text);

/** @param {string} text */
export const isStatus = (text) => STATUS.test(text);

/** @param {string} text */
export const isQuestion = (text) => /[?？؟](\s|$)/.test(text);

/** Whether the text says what a button beside it would do: a question, an amount of money or a selection. @param {string} text */
export const isSignificant = (text) =>
  isQuestion(text) || /\p{Sc}|\d.*\bselected\b|\bselected\b.*\d/iu.test(text);

/** Whether a control of this name does something that may be hard to undo. @param {string} name */
export const isRisky = (name) => RISKY_VERB.test(name) || RECORD_VERB.test(name);

/** Whether a control of this name does something hard to undo to the record that is shown beside it. @param {string} name */
export const actsOnRecord = (name) => RECORD_VERB.test(name);

/** Whether the text is an amount, a percentage or a small number, and not an id or a date. @param {string} text */
export const isQuantity = (text) =>
  /^\W*\p{Sc} ?[\d.,]+$|^[\d.,]+ ?(\p{Sc}|%)$|^[×x]? ?\d{1,3}([.,]\d{1,2})?$/u.test(text) ||
  (!/\d/.test(withoutCounts(text)) && /\d/.test(text));

/** Whether a control of this name steps through pages, months or slides. @param {string} name */
export const isPaging = (name) => PAGING.test(name);

/** Drops a count in brackets, or the one that markup sets apart as `badge`. @param {string} name */
export function withoutBadge(name, badge = "") {
  const at = /^\d{1,4}\+?$/.test(badge) ? name.lastIndexOf(badge) : -1;
  const rest = at < 0 ? name : name.slice(0, at) + name.slice(at + badge.length);
  return rest.replace(/ ?\((?:(?!(?:19|20)\d\d\))\d[\d,]{0,5}\+?)?\)(?!\.\w)/, "").trim() || name;
}

/**
 * Blanks the numbers that count or measure ("3 items", "Total: 4", "$10"), and keeps those that name ("Invoice 7").
 * @param {string} text
 */
export function withoutCounts(text) {
  if (!/\d/.test(text)) return text;
  const counted =
    /(?<=: ?|\p{Sc})\d[\d.,]*|(?<![#\d])\d+( (?!(?:is|was|has|of|by|for|from|in|to)\b)\p{Ll}+?)s?\b/gu;
  return withoutBadge(text).replace(counted, "#$1");
}

/** The part of a URL that may say which record is shown. @param {{ pathname: string, search: string, hash: string }} url */
export function routeOf({ pathname, search, hash }) {
  const [route, hashQuery = ""] = /^#[/!]/.test(hash) ? hash.split("?") : [""];
  const parameters = search || hashQuery ? [...new URLSearchParams(`${search}&${hashQuery}`)] : [];
  const query = parameters.filter(([name]) => !VIEW_PARAMETER.test(name)).map((pair) => pair.join("="));
  return `${pathname}${route}?${query.join("&")}`;
}

/** The FNV-1a hash of a text. @param {string} text */
export function hashOf(text, hash = 0x811c9dc5) {
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}
