// A tab's live picture, and what the picture lacks. They are fetched for as long as it is on the page.

import { call } from "./api.js";
import { make, redraw } from "./render.js";

/** @type {Map<string, TabScreen>} */
const screens = new Map();

/** @param {string} base64 */
const jpegUrl = (base64) =>
  URL.createObjectURL(
    new Blob([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], { type: "image/jpeg" }),
  );

export class TabScreen {
  /** The same one for each drawing of a view. @param {string} tab @param {number} pauseMs */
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
    this.image = Object.assign(new Image(), { alt: `What ${tab} shows`, draggable: false, hidden: true });
    /** The shown picture's width in the page's pixels. The image has no natural width while its next picture loads. */
    this.pageWidth = 0;
    /** The tab's address, dialog, picker, sign-in request and picks, as last seen. @type {any} */
    this.state = {};
  }

  picture() {
    return [this.image, this.image.hidden && make("p", { class: "faint" }, "No picture yet")];
  }

  /** @param {string} jpeg */
  async show(jpeg) {
    const former = this.image.src;
    this.image.src = jpegUrl(jpeg);
    await this.image.decode().catch(() => {});
    URL.revokeObjectURL(former);
    if (this.image.hidden) redraw();
    this.image.hidden = false;
  }

  /** @param {number} pauseMs */
  async follow(pauseMs) {
    let last = "";
    do {
      const seen = document.hidden ? null : await call("tab-picture", { tab: this.tab }).catch(() => null);
      const { jpeg, scale, ...state } = seen ?? this.state;
      if (JSON.stringify(state) !== JSON.stringify(this.state)) redraw();
      this.state = state;
      if (jpeg && jpeg !== last) await this.show((last = jpeg));
      if (jpeg) this.pageWidth = this.image.naturalWidth / scale;
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
    } while (this.image.isConnected);
    URL.revokeObjectURL(this.image.src);
  }

  /** Where in the page the pointer is. @param {{ clientX: number, clientY: number }} pointer */
  pointOf({ clientX, clientY }) {
    const { left, top, width } = this.image.getBoundingClientRect();
    const ratio = this.pageWidth / width;
    return [(clientX - left) * ratio, (clientY - top) * ratio];
  }
}
