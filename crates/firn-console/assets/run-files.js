// The files of a run's manifest. A sensitive one is fetched only when someone asks for it.

import { call, urlOf } from "./api.js";
import { about, button, faint, link, make, table } from "./elements.js";

const TEXT = /\.(log|jsonl?|md|xml|txt)$/;

/** The pictures that have been revealed in the run that is shown, by their paths. */
let revealed = { run: "", urls: /** @type {Map<string, string>} */ (new Map()) };

/** @param {number} bytes */
const sizeOf = (bytes) =>
  bytes < 1000
    ? `${bytes} B`
    : bytes < 1e6
      ? `${(bytes / 1e3).toFixed(1)} KB`
      : `${(bytes / 1e6).toFixed(1)} MB`;

export class RunFiles {
  /** @param {string} project @param {string} run @param {{ path: string, size: number, sha256: string, sensitive: boolean }[]} manifest */
  constructor(project, run, manifest) {
    this.project = project;
    this.run = run;
    this.manifest = manifest;
    this.places = new Map(manifest.map(({ path }, at) => [path, at]));
    if (revealed.run === run) return;
    revealed.urls.forEach((url) => URL.revokeObjectURL(url));
    revealed = { run, urls: new Map() };
  }

  /** @param {string} path @param {string} type */
  async fetch(path, type) {
    return urlOf(
      await call("run-bytes", {
        project: this.project,
        run: this.run,
        file: this.places.get(path),
        reveal: true,
      }),
      type,
    );
  }

  /** Text is shown a page at a time. All else is saved, and never opened here. @param {string} path @param {string} title */
  link(path, title) {
    const at = this.places.get(path);
    if (at === undefined) return null;
    if (TEXT.test(path) && !this.manifest[at].sensitive)
      return link(title, "file", this.project, this.run, at);
    const save = async () => {
      const href = await this.fetch(path, "application/octet-stream");
      make("a", { href, download: path.split("/").pop() }).click();
      URL.revokeObjectURL(href);
    };
    return button(`Save ${title}`, save);
  }

  /** @param {string} path @param {string} title */
  picture(path, title) {
    const figure = make("figure");
    const reveal = async () => {
      revealed.urls.set(path, await this.fetch(path, "image/png"));
      fill();
      figure.querySelector("a")?.focus();
    };
    const fill = () => {
      const src = revealed.urls.get(path);
      const cover = make(
        "div",
        { className: "cover" },
        about(button("Reveal", reveal), title.toLowerCase()),
        faint("It may show what a logged-in user sees."),
      );
      figure.replaceChildren(
        make("figcaption", { className: "faint" }, title),
        src ? make("a", { href: src, target: "_blank" }, make("img", { src, alt: title })) : cover,
      );
    };
    fill();
    return figure;
  }

  table() {
    const rows = this.manifest.map(({ path, size, sha256, sensitive }) => [
      this.link(path, path),
      sizeOf(size),
      sensitive ? "yes" : "no",
      make("code", { title: sha256 }, sha256.slice(0, 12)),
    ]);
    return table(["File", "Size", "Sensitive", "SHA-256"], rows);
  }
}
