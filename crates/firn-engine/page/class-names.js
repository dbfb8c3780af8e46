// What the names of classes and ids say about an element: which icon it is, and which state it is in.

const STATE_WORDS =
  "on|off|active|inactive|selected|checked|unchecked|current|pressed|toggled|expanded|collapsed|opened|unread|" +
  "done|completed|disabled|invalid|starred|liked|favou?rited|dirty";
const STATE = new RegExp(`(?:^|[-_])((?:not?[-_])?(?:${STATE_WORDS}))(?:$|_+[\\w-]{4,6}$)`, "i");
/** Classes that say nothing about an icon: hover and focus states, utility classes, and generated names. */
const NOISE_CLASS =
  /hover|focus|ripple|animat|transition|[:[/]|\d.*\d|^(css|sc|jsx|jss|svelte|ng|bg|text|border|ring|shadow|opacity|[pm][xytblr]?|[wh])-|^(flex|block|inline|relative|absolute|rounded|cursor-pointer|open|show)$/i;
const ICON =
  /(^|[-_])(icons?|fa|bi|mdi|glyphicon|codicon|octicon|lucide|anticon|ti|ri|pi)-(?!(fw|lg|sm|xs|\dx|solid|regular|only|button|btn)$).|[a-z]Icon$/;
const LONGEST_HINT = 40;
const SHORT_ID = 20;

/** The states that the classes name, such as "on" in `switch is-on`. @param {string} classes */
export function statesInClasses(classes) {
  const states = classes.split(/\s+/).flatMap((name) => {
    // Tailwind's `disabled:opacity-50` is a rule for a state, and Angular's `ng-dirty` draws nothing.
    const state = /:|^ng-|(enter|leave|appear|exit)-(active|done)$/.test(name)
      ? null
      : STATE.exec(name.replace(/(?<=[a-z])(?=[A-Z][a-z]+$)/, "-"));
    // In `fa-power-off` the word is part of an icon's name.
    return state && !(ICON.test(name) && /^(on|off)$/i.test(state[1]) && !/toggle/.test(name))
      ? state[1].toLowerCase()
      : [];
  });
  return [...new Set(states)].join(" ");
}

/** Whether the classes mark a status text. @param {string} classes */
export const marksStatus = (classes) =>
  /(^|[\s_-])(status|state|error|alert|feedback|toast|hint|tip)($|[\s_-])/i.test(classes);

/** Whether the classes mark a counter or a badge. @param {string} classes */
export const marksCount = (classes) => /badge|(^|[\s_-])(count(er)?|pill|unread)($|[\s_-])/i.test(classes);

/**
 * A hint for an icon without a name. The hint stays the same when only the icon's state changes.
 * @param {string[]} ids The icon's test id and id.
 * @param {string[]} own The icon's classes.
 * @param {string[]} inner The classes, test ids and image names of the icon's descendants.
 */
export function iconHintFrom(ids, own, inner) {
  const isMeaningful = (/** @type {string} */ word) =>
    word !== "" && !NOISE_CLASS.test(word) && !statesInClasses(word);
  const icon = [...own, ...inner].find(
    (word) => ICON.test(word) && !statesInClasses(word) && !/^Mui/.test(word),
  );
  // Beside an icon's name, a long id adds little.
  const id = ids.find((word) => word !== "" && !/[\d:«]/.test(word) && !(icon && word.length > SHORT_ID));
  const [plain, innerPlain] = [own.filter(isMeaningful), inner.filter(isMeaningful)];
  const words = id || icon ? [id, icon] : [...plain.slice(-2), ...innerPlain.slice(-1)];
  const hint = [...new Set(words)].join(" ").trim();
  return hint.length > LONGEST_HINT ? hint.slice(-LONGEST_HINT).replace(/^[^ _-]*[ _-]+/, "") : hint;
}
