// Groups controls by a key. Those with the same key are twins.

export class Twins {
  /** @param {(string | null)[]} keys For each control. A control with the key null has no twins. */
  constructor(keys) {
    const { length } = keys;
    this.previous = new Int32Array(length).fill(-1);
    this.next = new Int32Array(length).fill(-1);
    this.first = new Int32Array(length);
    /** At the index of each first twin, the size of its group. */
    this.sizes = new Int32Array(length);
    /** @type {Map<string | null, number>} */
    const latest = new Map();
    for (let index = 0; index < length; index++) {
      const key = keys[index];
      const before = key === null ? undefined : latest.get(key);
      if (key !== null) latest.set(key, index);
      this.first[index] = before === undefined ? index : this.first[before];
      this.sizes[this.first[index]]++;
      if (before === undefined) continue;
      this.previous[index] = before;
      this.next[before] = index;
    }
  }

  /** The index of the control's first twin, which may be its own. @param {number} index */
  firstOf(index) {
    return this.first[index];
  }

  /** How many controls have this one's key, itself included. @param {number} index */
  countOf(index) {
    return this.sizes[this.first[index]];
  }

  /** The indexes of the previous and the next twin, or else -1 and Infinity. @param {number} index */
  neighboursOf(index) {
    return [this.previous[index], this.next[index] < 0 ? Infinity : this.next[index]];
  }
}
