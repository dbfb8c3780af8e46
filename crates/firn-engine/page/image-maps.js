// The links of an image map, which have no boxes of their own.

/** @param {Element} image @returns {Element[]} */
export function areasOf(image) {
  const name = image.getAttribute("usemap")?.slice(1);
  if (!name) return [];
  const root = /** @type {Document | ShadowRoot} */ (image.getRootNode());
  const map = [...root.querySelectorAll("map")].find((one) => one.name === name || one.id === name);
  return [...(map?.querySelectorAll("area[href]") ?? [])];
}

/** @param {Element} area */
export function imageOf(area) {
  const root = /** @type {Document | ShadowRoot} */ (area.getRootNode());
  return [...root.querySelectorAll("img[usemap]")].find((image) => areasOf(image).includes(area));
}

/** The rectangle around an area's shape. @param {HTMLAreaElement} area @param {DOMRect} image */
export function boxOfArea({ shape, coords }, image) {
  const numbers = (coords.match(/-?[\d.]+/g) ?? []).map(Number);
  if (numbers.length < 3) return image;
  const [x, y, radius] = numbers;
  const corners = /^circ/i.test(shape) ? [x - radius, y - radius, x + radius, y + radius] : numbers;
  const [across, down] = [0, 1].map((axis) => corners.filter((_, index) => index % 2 === axis));
  const [left, top] = [Math.min(...across), Math.min(...down)];
  return new DOMRect(image.x + left, image.y + top, Math.max(...across) - left, Math.max(...down) - top);
}
