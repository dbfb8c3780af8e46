// Finds times in a text, and decides whether the elapsed time explains how they changed.

const UNIT = "(?:s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?)";
const DURATION = `(?:\\d+|an?|a few) ?${UNIT}(?: \\d+ ?${UNIT})?`;
/** Matches clock times and durations. A duration needs context: "Resend in 5s" has one, and "Phone 5s" has none. */
const TIME = new RegExp(
  [
    "(?<![\\d:])\\d{1,2}:\\d\\d(?::\\d\\d(?:\\.\\d+)?)?(?: ?[ap]\\.?m\\b\\.?)?(?![\\d:])",
    `\\b(?:just now|moments ago|less than a minute ago|${DURATION} (?:ago|left|remaining))\\b`,
    `(?<=\\b(?:in|for|after) |\\()${DURATION}\\b`,
    `^(?:now|${DURATION})$`,
  ].join("|"),
  "gi",
);
const SECONDS_IN = { s: 1, m: 60, h: 3600 };
/** Tolerance for a page that draws a tick late, and for firn reading the tick later still. */
const TOLERANCE_SECONDS = 2;

/** @param {string} text */
export const withoutTimes = (text) => (/\d|ago|now/i.test(text) ? text.replace(TIME, "⏱") : text);

/** @param {string} duration @returns {{ seconds: number, step: number }} `step` is the duration's smallest unit, in seconds. */
function readDuration(duration) {
  const parts = [...duration.matchAll(/(\d+|\ba few|\ban?\b) ?([smh])/gi)];
  if (parts.length === 0 || /few|less/i.test(duration)) return { seconds: 0, step: 60 };
  const units = parts.map(([, , unit]) => SECONDS_IN[/** @type {"s" | "m" | "h"} */ (unit.toLowerCase())]);
  const seconds = parts.reduce(
    (sum, [, amount], at) => sum + (Number(amount) || +/a/i.test(amount)) * units[at],
    0,
  );
  return { seconds, step: Math.min(...units) };
}

/** @param {string} time */
function readClock(time) {
  const [hours, minutes, seconds] = (time.match(/\d+/g) ?? []).map(Number);
  const half = /[ap]/i.exec(time)?.[0].toLowerCase();
  const hour = half ? (hours % 12) + (half === "p" ? 12 : 0) : hours;
  return { seconds: hour * 3600 + minutes * 60 + (seconds ?? 0), hasSeconds: seconds !== undefined, half };
}

/** @param {string} earlier @param {string} later @param {number} elapsed In seconds. */
function isTick(earlier, later, elapsed) {
  if (earlier === later) return true;
  if (earlier.includes(":") !== later.includes(":")) return false;
  if (!earlier.includes(":")) {
    const [was, now] = [readDuration(earlier), readDuration(later)];
    const isAge = /ago|now/i.test(earlier);
    const moved = now.seconds - was.seconds;
    return (moved >= 0 || !isAge) && Math.abs(moved) <= elapsed + was.step + TOLERANCE_SECONDS;
  }
  const [was, now] = [readClock(earlier), readClock(later)];
  const moved = now.seconds - was.seconds;
  if (was.hasSeconds) return Math.abs(moved) <= elapsed + TOLERANCE_SECONDS;
  // Only a timer is read as minutes and seconds, or 9:45 would pass for 9:30 after 15 s. A timer falls, or starts from 0.
  const isTimer = !was.half && (moved < 0 || was.seconds < 3600);
  if (isTimer && Math.abs(Math.abs(moved) / 60 - elapsed) <= TOLERANCE_SECONDS) return true;
  return moved >= 0 && moved <= elapsed + 60;
}

/**
 * Whether two texts differ only in their times, and by no more than `elapsed` seconds explain.
 * @param {string} before @param {string} after @param {number} elapsed
 */
export function onlyTimeChanged(before, after, elapsed) {
  if (before === after) return true;
  if (withoutTimes(before) !== withoutTimes(after)) return false;
  const later = after.match(TIME) ?? [];
  return (before.match(TIME) ?? []).every((time, at) => isTick(time, later[at] ?? "", elapsed));
}

const RELATIVE_DAY =
  /\b(today|yesterday|tomorrow|tonight|(last|this|next) (week|month|year))\b|\b(days?|weeks?|months?|years?) ago\b|\bin \d+ days?\b/i;

/** Whether a text will read differently later, because it has a time or names a day around `now`. @param {string} text @param {Date} now */
export function isTimeDependent(text, now = new Date()) {
  if (withoutTimes(text) !== text || RELATIVE_DAY.test(text)) return true;
  const numbers = (text.match(/\d+/g) ?? []).map(Number);
  return (
    numbers.length > 0 &&
    [-1, 0, 1].some((shift) => {
      const day = new Date(now.getFullYear(), now.getMonth(), now.getDate() + shift);
      const month = new RegExp(`\\b(${day.toDateString().slice(0, 7).replace(" ", "|")})`, "i");
      const hasMonth =
        month.test(text) || (/\d[-/.]\d+[-/.]\d/.test(text) && numbers.includes(day.getMonth() + 1));
      return hasMonth && numbers.includes(day.getDate());
    })
  );
}
