// Marks the scopes that are in the viewport. Only the outermost box of a part that lies outside is measured.

/** @import { Outline } from "./outline.js" */

/** Sets `inView` on every scope. An inline element is in view if the box around it is. @param {Outline} outline */
export function markViewport({ scopes }) {
  const viewHeight = innerHeight;
  for (const scope of scopes) {
    const { parent, element } = scope;
    // A plain box lies within the content of its parent. Any other may be positioned or moved anywhere.
    if (!scope.hasBox || (scope.isPlainBox && !parent?.reachesView)) {
      scope.inView = !scope.hasBox && parent?.inView !== false;
      scope.reachesView = parent?.reachesView !== false;
      continue;
    }
    const { top, bottom } = element.getBoundingClientRect();
    scope.inView = bottom >= 0 && top < viewHeight;
    scope.reachesView =
      scope.inView ||
      scope.level <= 2 ||
      (bottom < 0 && scope.innerScopes > 0 && top + element.scrollHeight >= 0);
  }
}
