// The files of a run. A sensitive one is fetched only when someone asks for it.

import { fetchFile } from "./api.js";
import { button, tick } from "./controls.js";
import { about, bad, code, faint, link, section, table, withProps } from "./elements.js";
import { sizeOf } from "./format.js";
import { make, redraw } from "./render.js";

/** @typedef {{ project?: string, run?: string }} RunId */
/** @typedef {{ path: string, size: number, sha256: string | null, sensitive: boolean }} ListedFile */

const ALWAYS_KEY = "reveals-pictures";
/** No type here can run a script, as SVG and HTML can. @type {Record<string, string>} */
const MEDIA = {
  png: "image/png",
  jpg: "image/jpeg",
  jpeg: "image/jpeg",
  gif: "image/gif",
  webp: "image/webp",
  mp4: "video/mp4",
};
/** An automation's files that are no artifacts of its task. */
const OWN_FILES = ["run.log", "result.json"];

/** The pictures of the run that is shown, by their paths: a URL, an error, or null while one is on its way. */
let revealed = { run: "", pictures: /** @type {Map<string, string | Error | null>} */ (new Map()) };

/** @param {string} path */
export const mediaTypeOf = (path) =>
  Object.entries(MEDIA).find(([ending]) => path.toLowerCase().endsWith(`.${ending}`))?.[1];

/** @param {RunId} id @param {string} file */
export async function save(id, file) {
  const href = await fetchFile({ ...id, file }, "application/octet-stream");
  Object.assign(document.createElement("a"), { href, download: file.split("/").pop() }).click();
  URL.revokeObjectURL(href);
}

export class RunFiles {
  /** @param {RunId} id @param {ListedFile[]} files @param {string} prefix What precedes the paths that the report names. */
  constructor(id, files, prefix) {
    this.id = id;
    this.files = new Map(files.map((file) => [file.path, file]));
    this.prefix = prefix;
    if (revealed.run === id.run) return;
    revealed.pictures.forEach((url) => typeof url === "string" && URL.revokeObjectURL(url));
    revealed = { run: id.run ?? "", pictures: new Map() };
  }

  /** @param {string} file @param {string} [title] @param {string} [owner] Whose it is, for the link's name. */
  link(file, title = file, owner) {
    const own = link(title, "file", { ...this.id, file });
    return this.files.has(file) && (owner ? about(own, `of ${owner}`) : own);
  }

  /** @param {string} file */
  async reveal(file) {
    const { pictures } = revealed;
    if (pictures.has(file)) return;
    pictures.set(file, null);
    pictures.set(
      file,
      await fetchFile({ ...this.id, file }, mediaTypeOf(file) ?? "image/png").catch((error) => error),
    );
    redraw();
  }

  /** The picture or video, or a cover with the button that reveals it. @param {string} file @param {string} title */
  picture(file, title) {
    const src = revealed.pictures.get(file);
    const always = () => localStorage.setItem(ALWAYS_KEY, localStorage.getItem(ALWAYS_KEY) ? "" : "yes");
    const isAlways = Boolean(localStorage.getItem(ALWAYS_KEY));
    const cover = make(
      "div",
      // A picture in a closed fold waits until that is opened.
      {
        class: "cover",
        after: (/** @type {Element} */ element) =>
          isAlways && !element.closest("details:not([open])") && this.reveal(file),
      },
      about(
        button("Reveal", () => this.reveal(file), "primary"),
        title.toLowerCase(),
      ),
      faint("It may show what a logged-in user sees."),
    );
    const media = () =>
      mediaTypeOf(file)?.startsWith("video/")
        ? make("video", { src, controls: true, "aria-label": title })
        : make(
            "a",
            { href: src, target: "_blank", title: "Open it at full size" },
            make("img", { src, alt: title }),
          );
    const choice = tick(
      {
        onchange: () => (always(), redraw()),
        after: (/** @type {HTMLInputElement} */ box) => (box.checked = isAlways),
      },
      "Always reveal",
    );
    return make(
      "figure",
      { key: file },
      make("figcaption", { class: "faint" }, title, withProps(choice, { class: "tick faint" })),
      src instanceof Error ? bad(src.message) : src ? media() : cover,
    );
  }

  /** @param {ListedFile[]} files */
  table(files) {
    const isHashed = files.some(({ sha256 }) => sha256);
    return table(
      ["File", "Size", ...(isHashed ? ["Redacted", "SHA-256"] : []), "Actions"],
      files.map(({ path, size, sha256, sensitive }) => [
        path,
        this.link(path, path.startsWith(this.prefix) ? path.slice(this.prefix.length) : path),
        sizeOf(size),
        ...(isHashed
          ? [sensitive ? "no" : "yes", sha256 ? withProps(code(sha256.slice(0, 12)), { title: sha256 }) : "–"]
          : []),
        about(
          button("Save", () => save(this.id, path)),
          path,
        ),
      ]),
    );
  }

  artifacts() {
    const made = [...this.files.values()].filter(({ path }) => !OWN_FILES.includes(path));
    return made.length > 0 && section(`Artifacts (${made.length})`, this.table(made));
  }
}

// Opening a fold may uncover pictures that are always revealed.
addEventListener("toggle", redraw, true);
