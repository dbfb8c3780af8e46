// Distinguishes a field that only formatted a value from one that changed the value.

/** The amount in a text such as "$1,250.50", or NaN. @param {string} text */
function amountIn(text) {
  const bare = text.replace(/[\p{Sc}%\s]/gu, "");
  if (/^-?\d{1,3}(,\d{3})+(\.\d+)?$/.test(bare)) return Number(bare.replaceAll(",", ""));
  if (/^-?\d{1,3}(\.\d{3}){2,}$|^-?\d{1,3}(\.\d{3})+,\d+$/.test(bare))
    return Number(bare.replaceAll(".", "").replace(",", "."));
  return /^-?\d*[.,]?\d+$/.test(bare) ? Number(bare.replace(",", ".")) : NaN;
}

/**
 * Whether `shown` is `wanted` as an input mask or a formatter would write it.
 * @param {string} wanted @param {string} shown
 */
export function holdsSameValue(wanted, shown) {
  const [asked, held] = [amountIn(wanted), amountIn(shown)];
  const digits = (/** @type {string} */ text) => text.replace(/\D/g, "");
  // Long numbers, such as card numbers, lose precision as amounts.
  if (!Number.isNaN(asked) && !Number.isNaN(held) && digits(wanted).length < 16) return asked === held;
  const essence = (/** @type {string} */ text) =>
    text
      .normalize()
      .toLowerCase()
      .replace(/[\s()./_:-]/g, "");
  const withCountryCode =
    /^\+\d/.test(shown) &&
    digits(wanted).length > 6 &&
    digits(shown).slice(-digits(wanted).length) === essence(wanted) &&
    digits(shown).length - digits(wanted).length <= 3;
  // Punctuation is formatting between digits, but part of the value in an address or a name.
  const ignored =
    /\d/.test(wanted) && !/[@]|\p{L}[./]\p{L}/u.test(wanted)
      ? essence
      : (/** @type {string} */ text) => text.normalize().toLowerCase().replace(/\s+/g, " ").trim();
  return withCountryCode || ignored(wanted) === ignored(shown);
}
