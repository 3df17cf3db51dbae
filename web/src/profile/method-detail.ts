// Where one method's samples come from and go. A sample counts once in each figure, however often
// recursion puts it there.
import { addTo } from "./narrow";
import { Kind } from "./payload";
import { NO_METHOD, type Nodes, type Profile, ROOT } from "./profile";
import { totalByNode } from "./weights";

const NO_KEY = -1;

/** The samples whose stacks have a node with each key. */
function sumOnce(nodes: Nodes, total: Float64Array, keyOf: (node: number) => number) {
  const last = new Int32Array(nodes.count);
  for (let node = nodes.count - 1; node > ROOT; node--) {
    last[node] ||= node;
    last[nodes.parent[node]] ||= last[node];
  }
  const sums = new Map<number, number>();
  const countedUntil = new Map<number, number>();
  for (let node = ROOT + 1; node < nodes.count; node++) {
    const key = total[node] > 0 ? keyOf(node) : NO_KEY;
    if (key === NO_KEY || node <= (countedUntil.get(key) ?? ROOT)) continue;
    addTo(sums, key, total[node]);
    countedUntil.set(key, last[node]);
  }
  return sums;
}

export type Neighbour = [method: number, samples: number];

/** Each list has the heaviest first. */
export function neighboursOf({ nodes, methods }: Profile, self: Float64Array, method: number) {
  const total = totalByNode(nodes.parent, self);
  const above = (node: number) => nodes.method[nodes.parent[node]];
  const list = (keyOf: (node: number) => number): Neighbour[] =>
    [...sumOnce(nodes, total, keyOf)]
      .filter(([each]) => each !== NO_METHOD && methods.kind[each] !== Kind.process)
      .sort((a, b) => b[1] - a[1]);
  return {
    callers: list((node) => (nodes.method[node] === method ? above(node) : NO_KEY)),
    callees: list((node) => (above(node) === method ? nodes.method[node] : NO_KEY)),
  };
}

export interface LineWeights {
  self: Map<number, number>;
  total: Map<number, number>;
}

/** By line, of the frames that `counts`. Line 0 has the samples whose line is not known. */
export function weighLines(
  { nodes, frames, methods }: Profile,
  nodeSelf: Float64Array,
  counts: (frame: number) => boolean,
): LineWeights {
  const lines = Int32Array.from(frames.line, (line, frame) => (counts(frame) ? line : NO_KEY));
  const lineOf = (node: number) => (node === ROOT ? NO_KEY : lines[nodes.frame[node]]);
  const self = new Map<number, number>();
  for (let node = ROOT + 1; node < nodes.count; node++) {
    if (nodeSelf[node] === 0) continue;
    const line = lineOf(methods.kind[nodes.method[node]] === Kind.type ? nodes.parent[node] : node);
    if (line !== NO_KEY) addTo(self, line, nodeSelf[node]);
  }
  return { self, total: sumOnce(nodes, totalByNode(nodes.parent, nodeSelf), lineOf) };
}

/** The file that most of its samples are in; 0 if none is known. */
export function fileOf({ nodes, frames }: Profile, self: Float64Array, method: number): number {
  const fileAt = (node: number) =>
    (nodes.method[node] === method && frames.file[nodes.frame[node]]) || NO_KEY;
  return heaviest(sumOnce(nodes, totalByNode(nodes.parent, self), fileAt)) ?? 0;
}

/** Key 0 stands for what is not known, and is passed over. */
export function heaviest(sums: Map<number, number>): number | undefined {
  return [...sums].filter(([key]) => key !== 0).sort((a, b) => b[1] - a[1])[0]?.[0];
}
