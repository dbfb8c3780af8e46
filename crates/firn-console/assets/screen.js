// A tab's live picture. It is fetched for as long as it is on the page.

import { call, urlOf } from "./api.js";
import { make } from "./elements.js";

/** @type {Map<string, TabScreen>} */
const screens = new Map();

export class TabScreen {
  /** The same one for each refresh of a view, so that it does not flicker. @param {string} tab @param {number} pauseMs */
  static of(tab, pauseMs) {
    const key = `${tab} ${pauseMs}`;
    const screen = screens.get(key) ?? new TabScreen(tab);
    if (!screens.has(key)) screen.follow(pauseMs).finally(() => screens.delete(key));
    screens.set(key, screen);
    return screen;
  }

  /** @param {string} tab */
  constructor(tab) {
    this.tab = tab;
    this.image = make("img", { alt: `What ${tab} shows`, draggable: false });
    this.element = make("div", { className: "screen" }, make("p", { className: "faint" }, "No picture yet"));
    /** The shown picture's width in the page's pixels. The image has no natural width while its next picture loads. */
    this.pageWidth = 0;
    /** @type {(dialog: { type: string, message: string } | null) => void} */
    this.ondialog = () => {};
    /** @type {(state: import("./pick.js").Picking | null) => void} */
    this.onpicking = () => {};
  }

  /** @param {number} pauseMs */
  async follow(pauseMs) {
    let last = "";
    do {
      const seen = document.hidden ? null : await call("tab-picture", { tab: this.tab }).catch(() => null);
      if (seen) {
        this.ondialog(seen.dialog);
        this.onpicking(seen.picking);
      }
      if (seen?.jpeg && seen.jpeg !== last) {
        const former = this.image.src;
        [last, this.image.src] = [seen.jpeg, urlOf(seen.jpeg, "image/jpeg")];
        await this.image.decode().catch(() => {});
        this.pageWidth = this.image.naturalWidth / seen.scale;
        URL.revokeObjectURL(former);
        if (!this.image.parentNode) this.element.replaceChildren(this.image);
      }
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
    } while (this.element.isConnected);
    URL.revokeObjectURL(this.image.src);
  }

  /** Where in the page the pointer is. @param {MouseEvent} event */
  pointOf({ clientX, clientY }) {
    const { left, top, width } = this.image.getBoundingClientRect();
    const ratio = this.pageWidth / width;
    return [(clientX - left) * ratio, (clientY - top) * ratio];
  }
}
