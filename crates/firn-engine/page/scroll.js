// Scrolling by an amount.

import { closestWhere, elementAt } from "./dom.js";

/** @param {Element} element @param {boolean} vertically */
function canScroll(element, vertically) {
  const style = getComputedStyle(element);
  const overflows = vertically
    ? element.scrollHeight > element.clientHeight
    : element.scrollWidth > element.clientWidth;
  return (
    overflows &&
    /auto|scroll/.test(vertically ? style.overflowY : style.overflowX) &&
    element !== document.documentElement
  );
}

/** What a wheel over the element would move. @param {Element | null} element @param {boolean} vertically */
function scrollerAround(element, vertically) {
  const page = document.scrollingElement ?? document.documentElement;
  const pageScrolls = vertically
    ? page.scrollHeight > page.clientHeight
    : page.scrollWidth > page.clientWidth;
  if (!element && pageScrolls) return page;
  // Many applications keep the page still and scroll a panel in the middle of it.
  const start = element ?? elementAt(innerWidth / 2, innerHeight / 2);
  return closestWhere(start, (outer) => canScroll(outer, vertically)) ?? page;
}

/** @param {Element | null} element @param {number} dx @param {number} dy */
export function scrollByAmount(element, dx, dy) {
  const box = scrollerAround(element, dy !== 0);
  const before = [box.scrollLeft, box.scrollTop];
  box.scrollBy({ left: dx, top: dy, behavior: "instant" });
  const [x, y] = [box.scrollLeft, box.scrollTop];
  return {
    x: Math.round(x),
    y: Math.round(y),
    maxY: box.scrollHeight - box.clientHeight,
    moved: x !== before[0] || y !== before[1],
  };
}
