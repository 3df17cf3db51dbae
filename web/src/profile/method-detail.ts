// Where one method's samples come from and go. A sample counts once in each figure, however often
// recursion puts it there.
import { addTo } from "./narrow";
import { Kind } from "./payload";
import { NO_METHOD, type Nodes, type Profile, ROOT } from "./profile";
import { totalByNode } from "./weights";

const lastsByTree = new WeakMap<Nodes, Int32Array>();

/** For each node, the last of its subtree. */
function lastsOf(nodes: Nodes): Int32Array {
  const known = lastsByTree.get(nodes);
  if (known) return known;
  const last = new Int32Array(nodes.count);
  for (let node = nodes.count - 1; node > ROOT; node--) {
    last[node] ||= node;
    last[nodes.parent[node]] ||= last[node];
  }
  lastsByTree.set(nodes, last);
  return last;
}

/** The nodes that have samples and whose frame `counts`, in preorder. */
function nodesOf(
  { nodes, frames }: Profile,
  self: Float64Array,
  counts: (frame: number) => boolean,
): number[] {
  const mask = Uint8Array.from(frames.method, (_, frame) => Number(counts(frame)));
  const total = totalByNode(nodes.parent, self);
  const found: number[] = [];
  for (let node = ROOT + 1; node < nodes.count; node++) {
    if (mask[nodes.frame[node]] && total[node] > 0) found.push(node);
  }
  return found;
}

/** For each key, the samples whose stacks have one of the `listed` nodes with that key. */
function sumOnce(
  nodes: Nodes,
  self: Float64Array,
  listed: number[],
  keyOf: (node: number) => number,
) {
  const [total, last] = [totalByNode(nodes.parent, self), lastsOf(nodes)];
  const sums = new Map<number, number>();
  const countedUntil = new Map<number, number>();
  for (const node of listed) {
    const key = keyOf(node);
    if (total[node] === 0 || node <= (countedUntil.get(key) ?? ROOT)) continue;
    addTo(sums, key, total[node]);
    countedUntil.set(key, last[node]);
  }
  return sums;
}

function childrenOf(nodes: Nodes, parents: number[]): number[] {
  const last = lastsOf(nodes);
  const children: number[] = [];
  for (const parent of parents) {
    for (let child = parent + 1; child <= last[parent]; child = last[child] + 1)
      children.push(child);
  }
  return children.sort((a, b) => a - b);
}

export type Neighbour = [method: number, samples: number];

/** Each list has the heaviest first. */
export function neighboursOf(profile: Profile, self: Float64Array, method: number) {
  const { nodes, methods, frames } = profile;
  const own = nodesOf(profile, self, (frame) => frames.method[frame] === method);
  const list = (listed: number[], keyOf: (node: number) => number): Neighbour[] =>
    [...sumOnce(nodes, self, listed, keyOf)]
      .filter(([each]) => each !== NO_METHOD && methods.kind[each] !== Kind.process)
      .sort((a, b) => b[1] - a[1]);
  return {
    callers: list(own, (node) => nodes.method[nodes.parent[node]]),
    callees: list(childrenOf(nodes, own), (node) => nodes.method[node]),
  };
}

export interface LineWeights {
  self: Map<number, number>;
  total: Map<number, number>;
}

/** By line, of the frames that `counts`. Line 0 has the samples whose line is not known. */
export function weighLines(
  profile: Profile,
  nodeSelf: Float64Array,
  counts: (frame: number) => boolean,
): LineWeights {
  const { nodes, frames, methods } = profile;
  const lineOf = (node: number) => frames.line[nodes.frame[node]];
  const listed = nodesOf(profile, nodeSelf, counts);
  const self = new Map<number, number>();
  for (const node of listed) addTo(self, lineOf(node), nodeSelf[node]);
  for (const child of childrenOf(nodes, listed)) {
    if (methods.kind[nodes.method[child]] === Kind.type)
      addTo(self, lineOf(nodes.parent[child]), nodeSelf[child]);
  }
  return { self, total: sumOnce(nodes, nodeSelf, listed, lineOf) };
}

/** The file that most of its samples are in; 0 if none is known. */
export function fileOf(profile: Profile, self: Float64Array, method: number): number {
  const { nodes, frames } = profile;
  const own = nodesOf(profile, self, (frame) => frames.method[frame] === method);
  return heaviest(sumOnce(nodes, self, own, (node) => frames.file[nodes.frame[node]])) ?? 0;
}

/** Key 0 stands for what is not known, and is passed over. */
export function heaviest(sums: Map<number, number>): number | undefined {
  return [...sums].filter(([key]) => key !== 0).sort((a, b) => b[1] - a[1])[0]?.[0];
}
