// The attributes that hold test ids.

const USUAL_TEST_IDS = ["data-testid", "data-test-id", "data-test", "data-cy", "data-qa"];

let testIdAttributes = USUAL_TEST_IDS;

/** @param {string[]} names The project's test id attributes, or empty for the defaults. */
export const setTestIdAttributes = (names) => void (testIdAttributes = names.length ? names : USUAL_TEST_IDS);

/** @param {Element} element */
export const testIdAttributeOf = (element) => testIdAttributes.find((name) => element.getAttribute(name));

/** The element's test id, or an empty string. @param {Element} element */
export const testIdOf = (element) => element.getAttribute(testIdAttributeOf(element) ?? "") ?? "";

/** @param {string} id */
export const testIdSelector = (id) =>
  testIdAttributes.map((name) => `[${CSS.escape(name)}="${CSS.escape(id)}"]`).join();
