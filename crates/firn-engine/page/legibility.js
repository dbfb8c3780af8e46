// How text looks to a person: as the style sheets rewrite it, and whether it can be made out at all.
import { clipOf, showsIn } from "./clipping.js";
import { closestWhere, renderedParent, selfAndAncestors } from "./dom.js";
import { closest, tagOf } from "./native.js";
import { boxesOf, isSeen } from "./visibility.js";

const FAINTEST_OPACITY = 0.05;
/** A blur radius of this fraction of the font size leaves no letter readable. */
const BLUR_SHARE = 0.25;

/** @param {string} text @param {CSSStyleDeclaration} style @param {Element} element */
export function transformedText(text, { textTransform }, element) {
  if (textTransform === "none") return text;
  // Only these languages have case rules of their own.
  const locale =
    /^(tr|az|lt|el)\b/i.exec(closest(element, "[lang]")?.getAttribute("lang") ?? "")?.[0] ?? "en";
  if (textTransform === "uppercase") return text.toLocaleUpperCase(locale);
  if (textTransform === "lowercase") return text.toLocaleLowerCase(locale);
  if (textTransform !== "capitalize") return text;
  return text.replace(/(?<![\p{L}\p{M}\p{N}'’])\p{L}/gu, (letter) => letter.toLocaleUpperCase(locale));
}

/** Whether the element's back faces the viewer, as one side of a flip card does. @param {Element} element */
function isTurnedAway(element) {
  let turn = new DOMMatrix();
  for (const outer of selfAndAncestors(element)) {
    const { transform, transformStyle } = getComputedStyle(outer);
    if (outer !== element && transformStyle !== "preserve-3d") break;
    turn = new DOMMatrix(transform).multiply(turn);
  }
  return turn.m33 < 0;
}

/** Whether the element is rendered but unreadable: faint, blurred, clipped away or turned away. @param {Element} element @param {CSSStyleDeclaration} style */
export function isObscured(element, style) {
  const { filter, opacity, clipPath, backfaceVisibility } = style;
  const amount = (/** @type {RegExp} */ pattern) => Number(pattern.exec(filter)?.[1]);
  return (
    (opacity !== "0" && Number(opacity) < FAINTEST_OPACITY) ||
    (filter !== "none" &&
      (amount(/opacity\(([\d.]+)/) < FAINTEST_OPACITY ||
        amount(/blur\(([\d.]+)/) >= parseFloat(style.fontSize) * BLUR_SHARE)) ||
    /^(circle|ellipse)\(0(px|%)?[ )]/.test(clipPath) ||
    (backfaceVisibility === "hidden" && isTurnedAway(element))
  );
}

/** Whether the text has the colour of its own background, as a spoiler has. @param {CSSStyleDeclaration} style */
export const matchesBackground = (style) =>
  style.color === style.backgroundColor && style.backgroundImage === "none" && style.textShadow === "none";

/** Whether a person surely sees some of the element, scrolling to it if need be. @param {Element} element @returns {boolean} */
export function isSurelyVisible(element) {
  const list = tagOf(element) === "option" && closest(element, "select");
  if (list) return isSurelyVisible(list);
  if (!isSeen(element) || closestWhere(element, (outer) => isObscured(outer, getComputedStyle(outer))))
    return false;
  const { position } = getComputedStyle(element);
  const isOutOfFlow = position === "fixed" || position === "absolute";
  const area = clipOf(isOutOfFlow ? element : renderedParent(element)).flow;
  return boxesOf(element).some((box) => showsIn(box, area));
}
