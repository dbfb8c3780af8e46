/** The engine's way in. */
declare var firn: {
  call(name: string, args: unknown[], ...nodes: Node[]): string | Promise<string>;
  element(entry: number): Element;
  extend(more: Record<string, Function>): void;
};

/** A protocol binding: tells the engine that a press reached its target, or that its lines are out of date. */
declare var firnTell: (news: "hit" | "edit" | "change") => void;
