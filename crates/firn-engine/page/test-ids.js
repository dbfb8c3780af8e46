// The attributes that hold test ids.

const USUAL_TEST_IDS = ["data-testid", "data-test-id", "data-test", "data-cy", "data-qa"];

let testIdAttributes = USUAL_TEST_IDS;

/** @param {string[]} names A project's own, or none for the usual ones. */
export const setTestIdAttributes = (names) => void (testIdAttributes = names.length ? names : USUAL_TEST_IDS);

/** @param {Element} element */
export const testIdAttributeOf = (element) => testIdAttributes.find((name) => element.getAttribute(name));

/** Empty if it has none. @param {Element} element */
export const testIdOf = (element) => element.getAttribute(testIdAttributeOf(element) ?? "") ?? "";

/** @param {string} id */
export const testIdSelector = (id) =>
  testIdAttributes.map((name) => `[${CSS.escape(name)}="${CSS.escape(id)}"]`).join();
