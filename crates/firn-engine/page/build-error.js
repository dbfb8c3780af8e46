// Not part of the bundle: this runs by itself after each command on a dev server's page.
/* eslint-disable no-restricted-properties -- it reads only overlays, which have no forms */

/**
 * With `isInScript`, the line counts from the file's `<script>` tag.
 * @typedef {{ message: string, file: string | null, line: number | null, column: number | null, isInScript?: boolean }} BuildError
 */

/**
 * The build error that the overlay of Vite, webpack-dev-server, Rsbuild or Next.js shows now. It has a line and a
 * column only where the compiler is known to count them in the original source.
 * @returns {BuildError | null}
 */
export function buildError() {
  const MAX_MESSAGE = 300;
  /** Compilers of a single block of these files count lines from the start of that block. */
  const HAS_BLOCKS = /\.(vue|svelte|astro|html|mdx?)$/;
  const FRAME_LINE = /^\s*(?:>?\s*\d*\s*[|│]|[╭╷╵─·]|╰─(?!▶)|at\s.*:\d+)/;
  const PREAMBLE = /^(?:Transform failed with \d+ errors?:|Module (?:build failed|Error)\b.*|\w*Error)$/;

  /** @param {ParentNode} root @param {string} selector */
  const textIn = (root, selector) =>
    // eslint-disable-next-line no-control-regex -- terminal colours
    (root.querySelector(selector)?.textContent ?? "").replace(/\x1b\[[\d;]*m/g, "").trim();

  /** The first line that says what is wrong. @param {string} text */
  function summary(text) {
    const lines = text.split("\n").filter((line) => !FRAME_LINE.test(line));
    const words = lines.map((line) =>
      line
        .replace(/^[\s×╰─▶]+/, "")
        .replace(/^(?:\[[\w@/:-]+\] |(?:Syntax ?|ESModulesLinking)?Error: )+/, "")
        .replace(/^\(\d+:\d+\) .*?\.\w+ /, "")
        .replace(/^(?:(?:[A-Za-z]:)?[\\/][^:]*|[^\s:]+)\.\w+(?:\?\S*?)?(?::\d+:\d+:?|:) (?:ERROR: )?/, "")
        .replace(/^(Module not found: )Error: /, "$1")
        .replace(/^(Failed to resolve import ".*") from ".*"/, "$1")
        .replace(/^(Module not found: .*') in '.*'$/, "$1")
        .replace(/ \(\d+:\d+\)$/, "")
        .trim(),
    );
    const message = words.find((line) => line && !PREAMBLE.test(line)) ?? "The build failed";
    return message.length > MAX_MESSAGE ? message.slice(0, MAX_MESSAGE - 1).toWellFormed() + "…" : message;
  }

  /**
   * @param {string} text @param {string | undefined} file
   * @param {string[] | null} [match] A match whose groups are the line and, if it is right, the column.
   * @param {number} [firstColumn] The number that the compiler gives to the first column.
   * @returns {BuildError}
   */
  const found = (text, file, match, firstColumn = 1) => ({
    message: summary(text),
    file: file?.split("?")[0] || null,
    line: file && match ? Number(match[1]) : null,
    column: file && match?.[2] ? Number(match[2]) + 1 - firstColumn : null,
  });

  /** @param {ShadowRoot} root */
  function vite(root) {
    const [plugin, text, shown] = [".plugin", ".message-body", ".file"].map((part) => textIn(root, part));
    // Frameworks reuse the overlay for errors thrown while rendering, which name no plugin.
    if (!plugin || plugin.includes("runtime-error")) return null;
    const place = /:(\d+):(\d+)$/.exec(shown);
    // Before version 7, the overlay omits a file name that has no slash.
    const file =
      shown.replace(/^unknown file.*|(:(\d+|undefined)){2}$/, "") || /^(\S+):\d+:\d+ /.exec(text)?.[1];
    // The column of an import differs between versions.
    const importer = /^Failed to resolve import .* from "(.*)"\./.exec(text)?.[1];
    // Of a Svelte file, the overlay shows only the name.
    if (importer) return found(text, file && /[\\/]/.test(file) ? file : importer, place?.slice(0, 2));
    if (plugin.includes("svelte")) return found(text, file, /^.*?\.svelte:(\d+):(\d+) /.exec(text), 0);
    if (/:vue2?\]/.test(plugin)) {
      const inScript = /^\[@?vue\/compiler-sfc\] .* \((\d+):(\d+)\)\n\n(.*\.vue)$/m.exec(text);
      if (inScript) return { ...found(text, inScript[3], inScript, 0), isInScript: true };
      // Only the template's errors are counted from the start of the file.
      const isInBlock = /vue\/compiler-sfc\]|:\d+:\d+: /.test(text);
      return found(text, file, isInBlock ? null : place);
    }
    if (!file || HAS_BLOCKS.test(file)) return found(text, file);
    if (plugin.includes("babel")) return found(text, file, place, 0);
    if (plugin.includes("esbuild")) {
      // esbuild counts columns in bytes.
      const isAscii = !/[^\s -~]/.test(textIn(root, ".frame"));
      return found(text, file, isAscii ? place : place?.slice(0, 2), 0);
    }
    if (plugin.includes("oxc")) return found(text, file, /╭─\[.*:(\d+):(\d+) ?\]/.exec(text));
    if (plugin.includes("json")) return found(text, file, / at line (\d+) column (\d+)/.exec(text));
    // PostCSS and Sass name the style sheet at fault, which may be one that the overlay's file imports.
    const [, sheet, ...rest] =
      /^\[postcss\] (?:[\w-]+: )?(.*\.css):(\d+):(\d+): /.exec(text) ??
      /╵\n +(.*\.s[ac]ss) (\d+):(\d+) /.exec(text) ??
      [];
    if (!sheet) return found(text, file);
    return found(text, file.endsWith(sheet.replaceAll("\\", "/")) ? file : sheet, [sheet, ...rest]);
  }

  /** @param {Document} overlay */
  function webpack(overlay) {
    if (!/^Compiled with problems/.test(textIn(overlay, "body > div > div"))) return null;
    for (const entry of overlay.querySelectorAll("body > div > div > div")) {
      const heading = /^ERROR(?: in (.*?)(?: \(.*\))?(?: \d+:[\d:-]+)?)?$/s.exec(textIn(entry, "div"));
      if (!heading) continue;
      // The place in the heading is one in the loaders' output, so only a loader's own is used.
      const [text, file] = [textIn(entry, "div + div"), heading[1]];
      if (HAS_BLOCKS.test(file?.split("?")[0] ?? "")) return found(text, file);
      if (text.includes("babel-loader")) return found(text, file, / \((\d+):(\d+)\)$/m.exec(text), 0);
      return found(text, file, file?.endsWith(".css") ? /^\((\d+):(\d+)\) /m.exec(text) : null);
    }
    return null;
  }

  /** @param {ShadowRoot} root */
  function rsbuild(root) {
    if (textIn(root, ".title") !== "Build failed") return null;
    const content = textIn(root, ".content");
    const file = /^File: (.*?)(?::\d+:[\d:-]+)?$/m.exec(content)?.[1];
    const text = content.replace(/^File: .*/, "");
    // Only SWC reads the original source.
    const isOriginal = text.includes("swc-loader") && !HAS_BLOCKS.test(file?.split("?")[0] ?? "");
    return found(text, file, isOriginal ? /╭─\[(\d+):(\d+)\]/.exec(text) : null, 0);
  }

  /** @param {ShadowRoot} root */
  function next(root) {
    if (textIn(root, "#nextjs__container_errors_label") !== "Build Error") return null;
    const shown = textIn(root, ".code-frame-link [data-text]");
    const file = shown.replace(/ \(\d+:\d+\)$/, "");
    const isOriginal = !textIn(root, ".code-frame-pre").includes("Generated code of");
    const text = textIn(root, "#nextjs__container_errors_desc");
    return found(text, file, isOriginal ? / \((\d+):(\d+)\)$/.exec(shown) : null);
  }

  // The browser caches these collections, so a page without an overlay is not searched each time.
  for (const [tag, read] of /** @type {const} */ ([
    ["vite-error-overlay", vite],
    ["rsbuild-error-overlay", rsbuild],
    ["nextjs-portal", next],
  ])) {
    for (const { shadowRoot } of document.getElementsByTagName(tag)) {
      const error = shadowRoot && read(shadowRoot);
      if (error) return error;
    }
  }
  const frame = document.getElementById("webpack-dev-server-client-overlay");
  return frame instanceof HTMLIFrameElement && frame.contentDocument ? webpack(frame.contentDocument) : null;
}
