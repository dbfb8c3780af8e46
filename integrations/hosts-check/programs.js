import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";

export const REPOSITORY = fileURLToPath(new URL("../..", import.meta.url)).replace(/\/$/, "");

/** Resolves to what the program printed. A failure quotes all of it. */
export function run(program, args, options) {
  return new Promise((resolve, reject) => {
    const child = execFile(
      program,
      args,
      { timeout: 120_000, maxBuffer: 1 << 26, ...options },
      (error, output) =>
        error ? reject(new Error(`${error.message}\n${output}`, { cause: error })) : resolve(output),
    );
    child.stdin.end();
  });
}
