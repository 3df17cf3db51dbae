import { Kind } from "./payload";
import { type Profile, ROOT } from "./profile";

/** The indexes of the threads that are shown, or null for all. */
export type ThreadChoice = ReadonlySet<number> | null;

/** For each node, the samples of the chosen threads that end in it. */
export function selfByNode({ nodes, cells }: Profile, threads: ThreadChoice): Float64Array {
  const self = new Float64Array(nodes.count);
  for (let cell = 0; cell < cells.node.length; cell++) {
    if (cells.samples[cell] === 0) continue;
    if (!threads || threads.has(cells.thread[cell])) self[cells.node[cell]] += cells.samples[cell];
  }
  return self;
}

const totals = new WeakMap<Float64Array, Map<Int32Array, Float64Array>>();

/** For each node, the sum of `self` over its subtree. Those who ask the same share the result. */
export function totalByNode(parent: Int32Array, self: Float64Array): Float64Array {
  const byParent = totals.get(self) ?? new Map<Int32Array, Float64Array>();
  const known = byParent.get(parent);
  if (known) return known;
  const total = self.slice();
  for (let node = total.length - 1; node > ROOT; node--) total[parent[node]] += total[node];
  totals.set(self, byParent.set(parent, total));
  return total;
}

export interface MethodWeights {
  /** Bytes are the self of their type, and also of the method that allocated them. */
  self: Float64Array;
  /** A sample counts once, however often the method is on its stack. */
  total: Float64Array;
  /** Self samples, indexed by `Kind`. */
  byKind: Float64Array;
  all: number;
}

export function weighMethods({ nodes, methods }: Profile, nodeSelf: Float64Array): MethodWeights {
  const nodeTotal = totalByNode(nodes.parent, nodeSelf);
  const self = new Float64Array(methods.name.length);
  const total = new Float64Array(methods.name.length);
  const timesOnPath = new Int32Array(methods.name.length);
  let pathEnd = ROOT;
  for (let node = ROOT + 1; node < nodes.count; node++) {
    if (nodeTotal[node] === 0) continue;
    for (; pathEnd !== nodes.parent[node]; pathEnd = nodes.parent[pathEnd]) {
      timesOnPath[nodes.method[pathEnd]]--;
    }
    pathEnd = node;
    const method = nodes.method[node];
    self[method] += nodeSelf[node];
    if (methods.kind[method] === Kind.type && nodes.parent[node] !== ROOT) {
      self[nodes.method[nodes.parent[node]]] += nodeSelf[node];
    }
    if (timesOnPath[method]++ === 0) total[method] += nodeTotal[node];
  }
  const byKind = new Float64Array(Object.keys(Kind).length);
  self.forEach((samples, method) => {
    byKind[methods.kind[method]] += samples;
  });
  return { self, total, byKind, all: nodeTotal[ROOT] };
}
