// The part of Pi's extension API that is used here, and the shape of our own tools.

import type { Browser } from "./browser.js";

export interface Context {
  cwd: string;
  hasUI: boolean;
  ui: { notify(text: string, level: "info" | "error"): void };
  sessionManager: { getSessionId(): string };
}

export type Block = { type: "text"; text: string } | { type: "image"; data: string; mimeType: string };

export interface Result {
  content: Block[];
  details: object;
}

export interface Tool {
  name: string;
  label: string;
  description: string;
  parameters: object;
  /** Pi has checked the parameters against the schema. */
  run(parameters: any, browser: Browser): Promise<Result>;
}

export interface Pi {
  registerTool(
    tool: Omit<Tool, "run"> & {
      defaultActive: boolean;
      executionMode: "sequential";
      execute(
        id: string,
        parameters: object,
        signal: AbortSignal | undefined,
        onUpdate: unknown,
        context: Context,
      ): Promise<Result>;
    },
  ): void;
  registerCommand(
    name: string,
    command: {
      description: string;
      getArgumentCompletions(prefix: string): { value: string; label: string }[];
      handler(words: string, context: Context): Promise<void>;
    },
  ): void;
  getActiveTools(): string[];
  setActiveTools(names: string[]): void;
  on(event: string, handler: () => void | Promise<void>): void;
}
