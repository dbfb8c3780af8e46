// What the engine can call in each document. This runs in an isolated world, out of the page's reach.

import { findHitPoints, hiddenRefusal, passesThrough, requireStable } from "./hit-target.js";
import { hidesInput, takeProbe, watchInput } from "./input-delivery.js";
import {
  commitChoice,
  awaitChecked,
  checkboxState,
  chooseOptions,
  fileInputFor,
  handOverChoice,
  listOptions,
  requireTakesFiles,
} from "./form-controls.js";
import { leaveOut, markupOf, visibleText } from "./content.js";
import { findCustomOption, hasTag, isOneOfSeveralChosen, otherChoices, showsChoice } from "./custom-lists.js";
import {
  allRoots,
  closestWhere,
  encloses,
  focusedElement,
  grandparentOf,
  isPdf,
  learnRootsAround,
} from "./dom.js";
import { tookDragEvent, watchDrop } from "./drop-zones.js";
import { dragHandleOf, noteArrival, outcomeOfDrag } from "./drag.js";
import { anchorAt, locatorsFor, recordedInfoOf } from "./locator-generator.js";

import { fillCode } from "./code-boxes.js";
import {
  beginFill,
  fillSecret,
  focusSubmitter,
  isPicker,
  readBack,
  requireEditable,
  takeFocus,
  takesText,
} from "./fields.js";
import { copySheet } from "./foreign-sheets.js";
import { arm, disarm, installGuard, isHovered, withholdInput } from "./input-guard.js";
import { frameIdOf, rememberNode, rememberedNode, setHandlers } from "./listeners.js";
import { isSurelyVisible } from "./legibility.js";
import { isNoticeable, locate, locateAll } from "./locate.js";
import { matches, tagOf, textOf } from "./native.js";
import { noteTarget, takeOwnAction } from "./own-action.js";
import { awaitTimers, watchTimers } from "./page-timers.js";
import { startRecorder } from "./recorder.js";
import { noteAction, noteHeadful, resumePasskeyRequest, watchPrompts } from "./prompts.js";
import {
  blockingModal,
  controlFor,
  requireEnabled,
  requireReachable,
  usableElement,
} from "./actionability.js";
import { boundEntry, entryById, pin } from "./refs.js";
import { Refusal, elementAfterAction, formerNameOf, heldElement, resolveRef, summaryOf } from "./resolve.js";
import { mayLookDifferent, stopWatchingVisuals } from "./visual-changes.js";
import { roleOf } from "./roles.js";
import { pageBox, scrollByAmount, scrollPageToEnd } from "./scroll.js";
import { editCount, installSignals, isLarge, quiesce } from "./settle.js";
import { elementOfLine, hasChanged, lineKeysWhere, linkTargets, reportLines, walkAgain } from "./snapshot.js";
import { checkedState, isDisabled, isInert, isReadOnly, isSecretField, valueOf } from "./states.js";
import { choicesBeside } from "./chips.js";
import { setTestIdAttributes } from "./test-ids.js";
import { nextFrame } from "./timers.js";
import { beginTyping, keyTrail, stopFollowingKeys } from "./typing.js";
import { isRendered, isSeen } from "./visibility.js";

/** @import { Point } from "./hit-target.js" */
/** @import { Reading } from "./content.js" */
/** @import { Assertion } from "./locator-generator.js" */
/** @import { PickedLocator, SearchMode } from "./locate.js" */

/**
 * @typedef {object} AimOptions
 * @property {"click" | "hover" | "grab"} kind
 * @property {number} wanted How many points to return.
 * @property {number | null} scroll
 * @property {"no" | "maybe" | "check"} still Whether to wait for the element to stop moving.
 */

/**
 * Wraps the preparation of an action: resolves the ref, and adds a summary of its element to the result.
 * @template {unknown[]} Rest
 * @param {(element: Element, entry: number, ...rest: Rest) => unknown} prepare
 */
const onTarget =
  (prepare) =>
  async (/** @type {number} */ entry, /** @type {Rest} */ ...rest) => {
    noteAction();
    const element = usableElement(entry);
    const target = summaryOf(element);
    const value = await prepare(element, entry, ...rest);
    noteTarget(element);
    return { target, formerName: formerNameOf(entry), value: value ?? null };
  };

/** @param {number | null} entry */
const elementOrPage = (entry) => (entry === null ? document.documentElement : resolveRef(entry).element);

/** @param {number | null} entry */
const scopeOf = (entry) => (entry === null ? undefined : [heldElement(entry)]);

/** The ways to write a field's value, the plainest first. @param {Element} field */
function valuesOf(field) {
  const value = valueOf(field);
  if (field instanceof HTMLSelectElement)
    return [...field.options].some(({ label }) => label === field.value) ? [value] : [value, field.value];
  if (field instanceof HTMLElement && field.isContentEditable && !matches(field, "input, textarea"))
    return [value, field.innerText.trim()];
  const chosen = value === "" && matches(field, "input[role=combobox]") ? choicesBeside(field) : [];
  return [chosen.map(({ text }) => text).join(", ") || value];
}

/** @param {number} id */
function frameElement(id) {
  const node = rememberedNode(id);
  if (node instanceof Element) return node;
  throw new Refusal("PAGE_CHANGED", "a frame was removed", "take a new snapshot");
}

/** Why an action would be refused although nothing has disabled the element. @param {Element} element */
function hindranceOf(element) {
  if (isInert(element)) return "inert";
  if (blockingModal(element)) return "behind a modal dialog";
  const needsPointer = roleOf(element) === "button" || roleOf(element) === "link";
  return needsPointer && getComputedStyle(element).pointerEvents === "none" ? "closed to the pointer" : null;
}

function listen() {
  watchInput();
  watchPrompts();
  watchTimers();
  installGuard();
}

const api = {
  listen,
  hidesInput,
  takeProbe,
  /** @param {number[]} ids @param {Node[]} nodes */
  adopt(ids, ...nodes) {
    nodes.forEach((node, index) => {
      if (node.ownerDocument !== document && node !== document) return;
      walkAgain(learnRootsAround(node));
      rememberNode(ids[index], node);
    });
  },
  /** @param {Parameters<typeof setHandlers>} handlers */
  setHandlers: (...handlers) => walkAgain(setHandlers(...handlers)),
  copySheet,
  countShadowTrees() {
    const roots = allRoots().filter((root) => root instanceof ShadowRoot);
    walkAgain(roots.map(({ host }) => host));
    return roots.filter((root) => root.childElementCount).length;
  },
  /** @param {{ marksView: boolean, seen: boolean, afterAction: boolean, known: number }} options */
  lines({ marksView, seen, afterAction, known }) {
    if (!afterAction) stopWatchingVisuals();
    return reportLines({ isSeen: seen, action: takeOwnAction(afterAction) }, known, marksView);
  },
  mayLookDifferent,
  awaitTimers,
  linkTargets,
  /** @param {number} key @param {string} name */
  pinLine(key, name) {
    const element = elementOfLine(key, name);
    if (element) return pin(element).id;
    throw new Refusal("STALE_SNAPSHOT", "the line {} has gone or changed", "take a new snapshot", {
      parts: [name],
    });
  },
  /** @param {number} entry */
  lineKeysIn(entry) {
    const { element } = resolveRef(entry);
    return lineKeysWhere((inner) => encloses(element, inner));
  },
  /** @param {PickedLocator} locator @param {number | null} within @param {SearchMode} search */
  locate: (locator, within, search) => locate(locator, scopeOf(within), search),
  /** @param {PickedLocator} locator @param {number | null} within */
  locateAll: (locator, within) => locateAll(locator, scopeOf(within)),
  /** @param {number} entry @param {Assertion | null} assertion Null if no locator is wanted. */
  describeTarget(entry, assertion) {
    const held = entryById(entry)?.element.deref();
    const element = held?.isConnected && !hasChanged() ? held : resolveRef(entry).element;
    const facts = recordedInfoOf(element, controlFor(element, "input, select, textarea"));
    return {
      ...facts,
      is_late: boundEntry(element)?.isLate === true,
      locators: assertion ? locatorsFor(element, assertion) : [],
    };
  },
  /** @param {Point} point */
  describePoint(point) {
    const { element, position } = anchorAt(point);
    return { position, locators: locatorsFor(element) };
  },
  describeFrame: (/** @type {number} */ id) => ({ locators: locatorsFor(frameElement(id)) }),
  watchPerson() {
    noteHeadful();
    startRecorder();
  },

  /** The states that keep this document from being read in full, as far as the document itself can tell. */
  condition: () => ({
    isPdf: isPdf(),
    isParsing: document.readyState === "loading",
  }),

  /** Starts loading a lazy frame. Returns whether the frame was lazy. @param {number} id */
  loadLazyFrame(id) {
    const frame = frameElement(id);
    if (!(frame instanceof HTMLIFrameElement && frame.loading === "lazy" && frame.src.startsWith("http")))
      return false;
    frame.loading = "eager";
    frame.loading = "lazy";
    return true;
  },

  /** @param {number} id */
  inspectFrame(id) {
    const frame = frameElement(id);
    return { visible: isSurelyVisible(frame), hindrance: hindranceOf(frame) };
  },

  /** Whether the ref's last element may still be seen, even if it is now a different control. @param {number} entry */
  isHeldNoticeable(entry) {
    const held = entryById(entry)?.element.deref();
    return held !== undefined && held.isConnected && isNoticeable(held);
  },

  /** @param {number} id @param {number | null} within */
  isFrameShown: (id, within = null) =>
    isSeen(frameElement(id)) && (within === null || encloses(heldElement(within), frameElement(id))),

  aim: onTarget(async (element, entry, /** @type {AimOptions} */ { kind, wanted, scroll, still }) => {
    if (kind !== "hover") requireEnabled(element);
    if (matches(element, "select:not([multiple], [size]) option")) {
      throw new Refusal("WRONG_ELEMENT", "{} is in a drop-down list", "use select on the list", {
        parts: [summaryOf(element)],
      });
    }
    if (still !== "no" && isRendered(element)) await requireStable(element, still === "check");
    // The page's scripts ran during the wait, and may have removed the element.
    if (!element.isConnected)
      throw new Refusal("STALE_SNAPSHOT", "the page keeps rebuilding the element", "try again");
    const part = kind === "grab" ? dragHandleOf(element) : element;
    const points = findHitPoints(part, { clicks: kind !== "hover", wanted, scroll });
    arm(kind, part, part === element ? entry : pin(part).id);
    return { points, viewport: [innerWidth, innerHeight] };
  }),
  viewport: () => [innerWidth, innerHeight],
  noteAction() {
    noteAction();
    noteTarget(null);
  },
  /** @param {number} id @param {Point[]} points */
  passesThrough(id, points) {
    const passing = passesThrough(frameElement(id), points);
    arm("block", null, 0);
    return passing;
  },
  requireFrameInReach: (/** @type {number} */ id) => requireReachable(frameElement(id)),
  mention: (/** @type {number} */ entry) => summaryOf(heldElement(entry)),
  /** Whether the element lies at the point, whatever covers it. @param {number} entry @param {Point} point */
  isAt(entry, [x, y]) {
    const { left, right, top, bottom } = heldElement(entry).getBoundingClientRect();
    return x >= left && x <= right && y >= top && y <= bottom;
  },
  isHovered,
  disarm,
  resumePasskeyRequest,
  withholdInput,
  noteArrival: (/** @type {number} */ entry) => noteArrival(heldElement(entry)),
  /** @param {number} entry @param {boolean} isHtmlDrag */
  outcomeOfDrag: (entry, isHtmlDrag) => outcomeOfDrag(heldElement(entry), isHtmlDrag),
  quiesce,
  isLarge,
  nextFrame,

  beginFill: onTarget((element, _, /** @type {string} */ text) => beginFill(element, text)),
  fillSecret: onTarget((element, _, /** @type {string} */ secret) => fillSecret(element, secret)),
  fillCode: onTarget((element, _, /** @type {string} */ code) => fillCode(element, code)),
  origin: () => origin,
  leave: () => location.replace("about:blank"),
  /** Clears what a tab keeps from one page to the next. Returns the origin that was cleared.
   * @param {boolean} withLocalStorage */
  wipe(withLocalStorage) {
    if (withLocalStorage) localStorage.clear();
    sessionStorage.clear();
    window.name = "";
    return origin;
  },
  readBack: (/** @type {number} */ entry, /** @type {string} */ text) =>
    readBack(elementAfterAction(entry), text),
  focusSubmitter,
  commitChoice: (/** @type {number} */ entry) => commitChoice(heldElement(entry)),
  handOverChoice: (/** @type {number} */ entry) => handOverChoice(heldElement(entry)),
  /** @param {number} entry @param {string} label */
  hasTag: (entry, label) => hasTag(heldElement(entry), label),
  /** @param {number} entry @param {number} option */
  isChosen: (entry, option) => isOneOfSeveralChosen(heldElement(entry), heldElement(option)),
  otherChoices: (/** @type {number} */ entry, /** @type {string[]} */ labels) =>
    otherChoices(heldElement(entry), labels),
  chooseOptions: onTarget((element, _, /** @type {string[]} */ labels) => chooseOptions(element, labels)),
  findCustomOption: (/** @type {number} */ entry, /** @type {string} */ label) =>
    findCustomOption(heldElement(entry), label),
  showsChoice: (/** @type {number} */ entry, /** @type {string} */ label) =>
    !heldElement(entry).isConnected || showsChoice(heldElement(entry), label),
  watchDrop,
  tookDragEvent,
  setTestIdAttributes,
  listOptions: (/** @type {number} */ entry) => listOptions(resolveRef(entry).element),
  checkbox: onTarget(checkboxState),
  checkedNow: (/** @type {number} */ entry, /** @type {boolean} */ wanted) =>
    awaitChecked(elementAfterAction(entry), wanted),
  fileInput: onTarget((element, _, /** @type {number} */ files) => fileInputFor(element, files)),
  /** @param {number} id @param {number} files */
  requireTakesFiles: (id, files) => requireTakesFiles(frameElement(id), files),
  focus: onTarget((element) => {
    requireEnabled(element);
    requireReachable(element);
    takeFocus(element);
  }),
  scrollIntoView: onTarget((element) => {
    if (!isRendered(element)) throw hiddenRefusal(element);
    closestWhere(element, (outer) => outer.getClientRects().length > 0)?.scrollIntoView({
      block: "center",
      inline: "nearest",
      behavior: "instant",
    });
  }),
  /** @param {number | null} entry @param {number} dx @param {number} dy @param {boolean} entersFrames */
  scroll: (entry, dx, dy, entersFrames) =>
    scrollByAmount(entry === null ? null : usableElement(entry), dx, dy, entersFrames),
  scrollPageToEnd,

  keyTrail,
  /** Describes the focused element, or names the frame to ask instead. @param {boolean} toType @param {boolean} staysInFields */
  focused(toType, staysInFields) {
    noteAction();
    stopFollowingKeys();
    const element = focusedElement();
    noteTarget(null);
    if (!element || (element === document.body && !takesText(element))) return null;
    if (roleOf(element) === "iframe") return { frame: frameIdOf(element) };
    const editable = takesText(element);
    if (toType && editable) requireEditable(element);
    if (toType) beginTyping(editable && staysInFields);
    noteTarget(element);
    return {
      target: summaryOf(element),
      entry: pin(element).id,
      editable,
      secret: isSecretField(element),
      value: editable ? valueOf(element) : "",
      around: editable ? textOf(grandparentOf(element) ?? element).slice(0, 5000) : "",
      edits: editCount(),
      isTextarea: tagOf(element) === "textarea",
      isPicker: isPicker(element),
      isNumber: matches(element, "input[type=number]"),
    };
  },
  /** @param {number} entry */
  inspect(entry) {
    const { element } = resolveRef(entry);
    const field = controlFor(element, "input, select, textarea");
    const hasValue =
      matches(field, "input, select, textarea, output, progress, meter, [aria-valuenow], [role=combobox]") ||
      takesText(field);
    return {
      target: summaryOf(element),
      visible: isSurelyVisible(element),
      noticeable: isNoticeable(element),
      hindrance: hindranceOf(element),
      disabled: isDisabled(element),
      editable: (takesText(field) || tagOf(field) === "select") && !isDisabled(field) && !isReadOnly(field),
      focused: [element, field].some(
        (one) => one === /** @type {Document} */ (one.getRootNode()).activeElement,
      ),
      checked: checkedState(element) ?? checkedState(field),
      values: hasValue ? valuesOf(field) : [],
      secret: isSecretField(field),
    };
  },
  /** @param {number | null} entry @param {Reading | null} reading */
  text(entry, reading, hasFields = false) {
    if (isPdf()) return null;
    const element = elementOrPage(entry);
    const isField = takesText(element) && matches(element, "input, textarea");
    return isField
      ? isSecretField(element) || !isRendered(element)
        ? ""
        : valueOf(element)
      : visibleText(element, reading, hasFields);
  },
  leaveOut: (/** @type {number[]} */ entries) => leaveOut(entries.map(heldElement)),
  html: (/** @type {number | null} */ entry) => markupOf(elementOrPage(entry)),
  info() {
    const page = pageBox();
    return {
      title: document.title,
      viewport_width: innerWidth,
      viewport_height: innerHeight,
      page_width: page?.scrollWidth ?? 0,
      page_height: page?.scrollHeight ?? 0,
      scroll_x: Math.round(scrollX),
      scroll_y: Math.round(scrollY),
    };
  },
};

/** @param {unknown} error @returns {string} */
function refusalReply(error) {
  if (error instanceof Refusal) return JSON.stringify({ refusal: error.facts });
  if (!(error instanceof RangeError && error.message.includes("call stack"))) throw error;
  return refusalReply(
    new Refusal(
      "UNSUPPORTED",
      "the page nests elements far deeper than 512 levels",
      "use eval or screenshot",
    ),
  );
}

globalThis.firn = {
  /** Answers in JSON text, which crosses the protocol much faster than objects do. */
  call(name, args, ...nodes) {
    const reply = (/** @type {unknown} */ value) => JSON.stringify({ value: value ?? null });
    try {
      const result = /** @type {Record<string, Function>} */ (api)[name](...args, ...nodes);
      return result instanceof Promise ? result.then(reply, refusalReply) : reply(result);
    } catch (error) {
      return refusalReply(error);
    }
  },
  element: heldElement,
  extend: (more) => Object.assign(api, more),
};

listen();
installSignals();
