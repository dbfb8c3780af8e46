/** The engine's way in. */
declare var firn: {
  call(name: string, args: unknown[], ...nodes: Node[]): string | Promise<string>;
  element(entry: number): Element;
  extend(more: Record<string, Function>): void;
};

/** A protocol binding: tells the engine that a press reached its target, that its lines are out of date, or what a person did. */
declare var firnTell: (news: "hit" | `{${string}` | "edit" | "change") => void;
