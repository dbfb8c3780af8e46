/** The engine's way in. */
declare var firn: {
  call(name: string, args: unknown[], ...nodes: Node[]): string | Promise<string>;
  element(entry: number): Element;
  extend(more: Record<string, Function>): void;
};

/**
 * A protocol binding: tells the engine that input came or a press reached its target, that its lines are out of date,
 * what a person did, or of a prompt or a password.
 */
declare var firnTell: (
  news: "input" | "hit" | "edit" | "change" | `{${string}` | `prompt ${string}` | `password ${string}`,
) => void;
