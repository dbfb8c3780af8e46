/** Bad input, as opposed to a fault in the driver. */
export class Refusal extends Error {
  /** @param {string} cause @param {string} hint */
  constructor(cause, hint) {
    super(cause);
    this.hint = hint;
  }
}
