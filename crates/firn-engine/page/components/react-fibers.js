// Finds the fibers and elements of React's latest render.

import { ownValue } from "./reading.js";

/** @import { Internal } from "./types.js" */

/**
 * React keeps two copies of a fiber, and a DOM node or a child may point at the outdated one. Only the way down
 * from the root tells them apart.
 * @param {Internal} fiber @returns {Internal}
 */
export function currentFiber(fiber) {
  const path = [];
  for (let step = fiber; step; step = step.return) path.push(step);
  let current = path.pop().stateNode?.current;
  for (const step of path.reverse()) {
    current = current?.child;
    while (current && current !== step && current !== step.alternate) current = current.sibling;
  }
  return current ?? fiber;
}

/** The fiber that stands for the written tag: `memo` may add one above the component's own. @param {Internal} fiber */
export function writtenFiber(fiber) {
  const MEMO_COMPONENT = 14;
  return fiber.return?.tag === MEMO_COMPONENT ? currentFiber(fiber.return) : fiber;
}

/** The element that a fiber last rendered, if it is among its parent's children. @param {Internal} fiber */
export function latestElement(fiber) {
  const props = fiber.return && currentFiber(fiber.return).memoizedProps;
  // A fragment's props are its children.
  return [props, ownValue(props, "children")]
    .flat(2)
    .find((child) => ownValue(child, "$$typeof") && ownValue(child, "props") === fiber.pendingProps);
}
