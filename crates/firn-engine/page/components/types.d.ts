/** A framework's private data, whose shape differs between versions. */
export type Internal = any;

/** In the original source, counted from 1. `opens` is the tag that must be there for the line to be right. */
export type FilePlace = { file: string; line?: number; column?: number; opens?: string };
/** In a loaded script, counted from 1. */
export type ScriptPlace = { url: string; line: number; column: number };
/** `line` lines after the function's `[[FunctionLocation]]`. On that same line, `column` is relative too. */
export type FunctionPlace = { function: Function; line: number; column: number; file?: string };
export type Place = FilePlace | ScriptPlace | FunctionPlace;

export type Component = { name: string; place: Place | null; props: object | null };
export type Handler = { event: string; place: Place };
export type Origin = { place: Place | null; components: Component[]; unknown: string[] };

export type Framework = {
  name: "React" | "Vue" | "Svelte";
  /** Null if the framework has no record of this very element. */
  origin(element: Element): Origin | null;
  handlers(element: Element): Handler[];
};

/** A call in a function's text. `start` and `end` are offsets in that text. */
export type Call = { start: number; end: number; args: Span[]; parent: Call | undefined };
export type Span = { start: number; end: number; text: string };
