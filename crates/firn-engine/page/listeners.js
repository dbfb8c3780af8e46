// Event listeners and frame ids of nodes. A script cannot see listeners, so the engine finds them and passes them in.

/** Bit flags for the events that an element listens for. `probe.rs` sets the same bits. */
export const LISTENS = {
  click: 1,
  press: 2,
  hover: 4,
  drop: 8,
  keys: 16,
  input: 32,
  everything: 64,
  wheel: 128,
};

/** The nodes that the engine has handed over, by their protocol ids. @type {Map<number, WeakRef<Node>>} */
const nodesById = new Map();
/** @type {WeakMap<Node, number>} */
let listening = new WeakMap();
/** @type {WeakMap<Node, string>} */
let frameIds = new WeakMap();

/** @param {number} id @param {Node} node */
export function rememberNode(id, node) {
  nodesById.set(id, new WeakRef(node));
}

/** @param {number} id */
export const rememberedNode = (id) => nodesById.get(id)?.deref();

/**
 * Replaces the known listeners and frames, and forgets the nodes that have neither. Returns the nodes whose listeners have changed.
 * @param {[id: number, hears: number][]} listeners
 * @param {[id: number, frame: string][]} frames
 */
export function setHandlers(listeners, frames) {
  const former = listening;
  listening = new WeakMap();
  frameIds = new WeakMap();
  for (const [id, flags] of listeners) {
    const node = rememberedNode(id);
    if (node) listening.set(node, flags);
  }
  for (const [id, frame] of frames) {
    const node = rememberedNode(id);
    if (node) frameIds.set(node, frame);
  }
  const wanted = new Set([...listeners, ...frames].map(([id]) => id));
  const nodes = [...nodesById.values()].flatMap((node) => node.deref() ?? []);
  for (const id of nodesById.keys()) if (!wanted.has(id)) nodesById.delete(id);
  return nodes.filter((node) => former.get(node) !== listening.get(node));
}

/** @param {Node} node */
export const listenersOf = (node) => listening.get(node) ?? 0;

/** @param {Node} node */
export const frameIdOf = (node) => frameIds.get(node);
