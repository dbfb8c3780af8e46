// The JSON Schema that several tools share.

/** @param {Record<string, object>} properties @param {string[]} [required] */
export const object = (properties, required = []) => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
});

/** @param {number} minimum @param {number} maximum @param {string} [description] */
export const integer = (minimum, maximum, description) => ({
  type: "integer",
  minimum,
  maximum,
  ...(description && { description }),
});

/** @param {string} description */
export const text = (description) => ({ type: "string", minLength: 1, description });

/** @param {string[]} words */
export const oneOf = (...words) => ({ type: "string", enum: words });

export const DEFAULT_TIMEOUT_MS = 5000;
export const MOST_CHARS = 30000;

export const TARGET = text(
  "CSS selector, text=<whole text>, or a snapshot ref. Several matches are refused.",
);
export const TIMEOUT = integer(1, 30000, `Default ${DEFAULT_TIMEOUT_MS}`);
export const MAX_CHARS = integer(1000, MOST_CHARS, `Default ${MOST_CHARS}`);
