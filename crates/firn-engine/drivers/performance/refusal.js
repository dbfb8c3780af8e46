/** Bad input, as opposed to a fault in the driver. */
export class Refusal extends Error {
  /** @param {string} cause @param {string} hint @param {string} [code] One of firn's error codes. */
  constructor(cause, hint, code = "FILE_UNUSABLE") {
    super(cause);
    this.hint = hint;
    this.code = code;
  }
}
