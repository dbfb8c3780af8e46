// Compares lists by the identity of their values.

/** Whether two lists hold the same values in the same order. @template T @param {T[]} one @param {T[]} other */
export const areSameLists = (one, other) =>
  one === other || (one.length === other.length && one.every((value, at) => value === other[at]));

/** The values that are in only one of two lists. @template T @param {T[]} one @param {T[]} other @returns {T[]} */
export const differing = (one, other) =>
  areSameLists(one, other) ? [] : [...new Set(one).symmetricDifference(new Set(other))];
