// What a walk has read that can change without a mutation or a change of style: layout, and the values of fields.
// The next walk reads each again, and goes back into the elements whose readings differ.

/**
 * @typedef {object} Reading
 * @property {Element} element
 * @property {(element: Element) => unknown} read
 * @property {unknown} value
 */

/** Where readings are noted. Null unless a walk is under way whose outline will be kept. @type {Reading[] | null} */
let notedReadings = null;

/** Runs `walk`, and notes its readings in `readings`. @param {Reading[] | null} readings @param {() => void} walk */
export function notingReadings(readings, walk) {
  notedReadings = readings;
  try {
    walk();
  } finally {
    notedReadings = null;
  }
}

/** Returns `read(element)`, and notes that the element's lines depend on that value. @template T @param {Element} element @param {(element: Element) => T} read */
export function tracked(element, read) {
  const value = read(element);
  notedReadings?.push({ element, read, value });
  return value;
}

/** Like `tracked`, for a value that only stands for what the walk reads. @param {Element} element @param {(element: Element) => unknown} read */
export function track(element, read) {
  notedReadings?.push({ element, read, value: read(element) });
}
