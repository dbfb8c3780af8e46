// Where the firn binary is.

import { accessSync, constants, existsSync, statSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";

const HERE = dirname(fileURLToPath(import.meta.url));
const PROGRAM = process.platform === "win32" ? "firn.exe" : "firn";

/** @param {string} path */
function isProgram(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function installLine() {
  const crate = join(dirname(HERE), "crates", "firn");
  // A packed copy of this package has no Rust source.
  if (!existsSync(crate)) return "in a checkout of firn, run: cargo install --locked --path crates/firn";
  const word = /^[\w./-]+$/.test(crate) ? crate : `'${crate.replaceAll("'", "'\\''")}'`;
  return `run: cargo install --locked --path ${word}`;
}

/** The binary packed in `bin`, or else the one on PATH. Throws the line that installs it. */
export function findFirn() {
  // A relative entry would run a file of whichever project the host has open.
  const onPath = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  const found = [join(HERE, "bin"), ...onPath].map((folder) => join(folder, PROGRAM)).find(isProgram);
  if (!found) throw new Error(`firn is not on PATH. Next: ${installLine()}`);
  return found;
}
