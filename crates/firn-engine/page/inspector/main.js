// Functions that few commands need. They are injected on demand, which keeps every page's load short.

import { frameIdOf } from "../listeners.js";
import { heldElement } from "../resolve.js";
import { runsScripts } from "../timers.js";
import { audit } from "./audit.js";
import { frameBox, shownBoxes, targetBox, view } from "./boxes.js";
import { copyText, focusedSelection, offerPaste } from "./clipboard.js";
import { drawMarks, eraseMarks } from "./overlay.js";
import { cardsAround, nearTexts } from "./line-context.js";
import { nearest } from "./locator-suggestions.js";
import { exportOrigin, exportSession, importOrigin, importSession, storageHeld } from "./origin-data.js";
import { isSpent } from "./pager-state.js";
import { pickedElement } from "./picked.js";
import { answerPicker, openPicker } from "./pickers.js";
import { beginPlainChoice, findPlainOption, showsPlainChoice } from "./plain-lists.js";
import { elementInfo, pointIn } from "./position.js";
import { readableHtml } from "./readable.js";
import { holdStill, keepPageScroll, renderSkipped, restorePage } from "./screenshot-setup.js";
import { changeStorage, readStorage } from "./storage.js";
import { traceSnapshot } from "./trace-snapshot.js";

globalThis.firn.extend({
  /** @param {number} entry @param {string} name */
  attribute: (entry, name) => Element.prototype.getAttribute.call(heldElement(entry), name),
  /** @param {number} entry @param {number} other */
  areSame: (entry, other) => heldElement(entry) === heldElement(other),
  audit,
  /** Asks `clock.js`, which answers by cancelling the event. @param {"busy" | "late"} question */
  askClock: (question) => !dispatchEvent(new Event(`firn-clock-${question}`, { cancelable: true })),
  /** @param {number} entry @param {string} label */
  beginPlainChoice: (entry, label) => beginPlainChoice(heldElement(entry), label),
  findPlainOption,
  showsPlainChoice,
  answerPicker,
  openPicker,
  offerPaste,
  focusedSelection,
  copyText,
  changeStorage,
  drawMarks,
  elementInfo,
  exportOrigin,
  exportSession,
  frameBox,
  frameOf: (/** @type {number} */ entry) => frameIdOf(heldElement(entry)),
  holdStill,
  importOrigin,
  importSession,
  isSpent: (/** @type {number} */ entry) => isSpent(heldElement(entry)),
  storageHeld,
  keepPageScroll,
  cardsAround,
  nearest,
  nearTexts,
  pickedElement,
  pointIn,
  readableHtml,
  readStorage,
  selectedText: () => String(getSelection() ?? "").trim(),
  shownBoxes,
  targetBox,
  view,
  renderSkipped,
  runsScripts,
  release() {
    eraseMarks();
    restorePage();
  },
  /** @param {number | null} entry @param {string} callId */
  traceSnapshot: (entry, callId) => traceSnapshot(entry === null ? null : heldElement(entry), callId),
});
