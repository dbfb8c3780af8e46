/** The entry point through which the engine calls the page script. */
declare var firn: {
  call(name: string, args: unknown[], ...nodes: Node[]): string | Promise<string>;
  element(entry: number): Element;
  extend(more: Record<string, Function>): void;
};

/**
 * A protocol binding that notifies the engine: input arrived, a press hit its target, the snapshot is out of date,
 * the recorder saw a user action, a prompt was requested, a password was typed, or a style sheet cannot be read.
 */
declare var firnTell: (
  news: "input" | "hit" | "edit" | "change" | `{${string}` | `prompt ${string}` | `download ${string}` | `passkey ${string}` | `password ${string}` | `sheet ${string}`,
) => void;
