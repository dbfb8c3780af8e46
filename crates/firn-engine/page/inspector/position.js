// Where one element is, for `info` and for points that are given from its corner.

import { coveredRefusal, hiddenRefusal } from "../hit-target.js";
import { elementAt, encloses, focusedElement, selfAndAncestors } from "../dom.js";
import { isSurelyVisible } from "../legibility.js";
import { tagOf } from "../native.js";
import { noteTarget } from "../own-action.js";
import { usableElement } from "../actionability.js";
import { Refusal, resolveRef, summaryOf } from "../resolve.js";
import { checkedState, isDisabled } from "../states.js";
import { isOffScreen, isRendered } from "../visibility.js";

/** @param {number} entry */
export function elementInfo(entry) {
  const { element } = resolveRef(entry);
  const box = isRendered(element) ? element.getBoundingClientRect() : null;
  const states = [
    isSurelyVisible(element) ? "visible" : "hidden",
    box && isOffScreen(box) && "out of view",
    isDisabled(element) && "disabled",
    checkedState(element) === true && "checked",
    focusedElement() === element && "focused",
  ];
  return [summaryOf(element), tagOf(element), box, states.filter(Boolean)];
}

/** Scrolls to a point at an offset from the element's corner, and returns that point as a box of one pixel. @param {number} entry @param {[number, number]} offset */
export function pointIn(entry, [across, down]) {
  const element = usableElement(entry);
  if (!isRendered(element)) throw hiddenRefusal(element);
  const { width, height } = element.getBoundingClientRect();
  if (!(across >= 0 && down >= 0 && across <= width && down <= height)) {
    const cause = `${across},${down} is outside {}, which is ${Math.round(width)}x${Math.round(height)}`;
    throw new Refusal("INVALID_INPUT", cause, "give a point from its top left corner", {
      parts: [summaryOf(element)],
    });
  }
  const point = () => {
    const { left, top } = element.getBoundingClientRect();
    return { x: left + across, y: top + down, width: 1, height: 1 };
  };
  const hit = () => elementAt(point().x, point().y);
  if (!encloses(element, hit()))
    element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  for (const outer of selfAndAncestors(element)) {
    if (encloses(element, hit())) break;
    outer.scrollBy({
      left: point().x - innerWidth / 2,
      top: point().y - innerHeight / 2,
      behavior: "instant",
    });
  }
  const cover = hit();
  if (!encloses(element, cover)) throw cover ? coveredRefusal(element, cover) : hiddenRefusal(element);
  noteTarget(element);
  return point();
}
