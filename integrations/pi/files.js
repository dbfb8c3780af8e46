// The files that tools may name. firn confines them to the working folder; this also closes Pi's own folder,
// which holds its credentials and may lie inside the working folder.

import { randomUUID } from "node:crypto";
import { lstatSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, extname, join, resolve, sep } from "node:path";

const ARTIFACTS = join("browser-qa", "artifacts");

/** @param {string} path */
const expandHome = (path) => path.replace(/^~(?=$|\/)/, homedir);

export const agentFolder = () => resolve(expandHome(process.env.PI_CODING_AGENT_DIR || "~/.pi/agent"));

/** @param {string} folder @param {string} path */
const holds = (folder, path) => `${path}${sep}`.startsWith(`${folder}${sep}`);

/** The path with its links resolved, as far as it exists. @param {string} path @returns {string} */
function followed(path) {
  try {
    if (lstatSync(path, { throwIfNoEntry: false })) return realpathSync.native(path);
  } catch (cause) {
    const { code } = /** @type {NodeJS.ErrnoException} */ (cause);
    throw new Error(`Cannot tell where ${path} leads (${code}). Next: give another path`, { cause });
  }
  return join(followed(dirname(path)), basename(path));
}

export class Files {
  /** @param {string} workingFolder @param {string} session */
  constructor(workingFolder, session) {
    this.workingFolder = workingFolder;
    this.allArtifacts = join(agentFolder(), ARTIFACTS);
    this.artifacts = join(this.allArtifacts, session.replace(/[^\w-]/g, "_"));
  }

  /** The absolute path of a picture that a tool was given. @param {string} given */
  picture(given) {
    const path = resolve(this.workingFolder, expandHome(given));
    const [agent, real] = [followed(agentFolder()), followed(path)];
    if (holds(agent, real) && !holds(join(agent, ARTIFACTS), real))
      throw new Error(`${path} leads into Pi's own folder. Next: give a path in the project`);
    if (extname(path).toLowerCase() !== ".png")
      throw new Error(`${path} is no PNG. Next: end its name in .png`);
    return path;
  }

  /** The same, or else a new path among the session's artifacts. @param {string | undefined} given @param {string} kind */
  output(given, kind) {
    return this.picture(
      given ?? join(this.artifacts, `${kind}-${Date.now()}-${randomUUID().slice(0, 8)}.png`),
    );
  }
}
