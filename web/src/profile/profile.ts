import { NumberReader } from "./numbers";
import type { EventData, EventName, Payload, Stacks } from "./payload";

/** The node above the first frame of every stack. */
export const ROOT = 0;
/** The method of `ROOT`. */
export const NO_METHOD = -1;

/** All stacks as one prefix tree. Nodes are in preorder, so a parent precedes its children. */
export interface Nodes {
  count: number;
  parent: Int32Array;
  frame: Int32Array;
  method: Int32Array;
  maxDepth: number;
}

/** Samples of one thread in one stack, in time order; `node` is the stack's leaf. */
export interface Cells {
  node: Int32Array;
  thread: Int32Array;
  samples: Float64Array;
  tag: Int32Array;
  /** Indexes into `Payload.labels`; null where none has any. */
  labels: Int32Array | null;
  /** From the recording's start. */
  timeNs: Float64Array;
  /** Null where each cell is of one moment. */
  lengthNs: Float64Array | null;
}

type Shared = Pick<Payload, "recording" | "threads" | "labels" | "timeline">;

/** One event of the recording. */
export interface Profile extends Omit<Shared, "timeline">, Omit<EventData, "stacks"> {
  nodes: Nodes;
  cells: Cells;
  /** Unless it is 0, the samples were too many, and are summed by slices of this length. */
  sliceNs: number;
}

function decodeTree({ stacks, frames }: EventData): { nodes: Nodes; leaves: number[] } {
  const count = stacks.nodeCount + 1;
  const [parent, frame] = [new Int32Array(count), new Int32Array(count)];
  const method = new Int32Array(count).fill(NO_METHOD);
  const reader = new NumberReader(stacks.tree);
  const path = [ROOT];
  const leaves: number[] = [];
  let node = ROOT;
  let maxDepth = 0;
  while (!reader.done) {
    let depth = reader.next();
    for (let left = reader.next(); left > 0; left--) {
      parent[++node] = path[depth];
      frame[node] = reader.next();
      method[node] = frames.method[frame[node]];
      path[++depth] = node;
    }
    maxDepth = Math.max(maxDepth, depth);
    leaves.push(node);
  }
  return { nodes: { count, parent, frame, method, maxDepth }, leaves };
}

function decodeCells(stacks: Stacks, leaves: number[], { timeline }: Shared): Cells {
  const { cellCount, timing, tickNs, hasTags } = stacks;
  const [node, thread, tag] = [0, 1, 2].map(() => new Int32Array(cellCount));
  const [samples, timeNs] = [0, 1].map(() => new Float64Array(cellCount));
  const lengthNs = timing === "moments" ? null : new Float64Array(cellCount);
  const labels = stacks.hasLabels ? new Int32Array(cellCount) : null;
  const isSpan = timing === "spans";
  const endNs = timeline?.endNs ?? 0;
  const reader = new NumberReader(stacks.cells);
  for (let cell = 0, now = timeline?.startNs ?? 0; cell < cellCount; cell++) {
    now += reader.next() * tickNs;
    timeNs[cell] = now;
    node[cell] = leaves[reader.next()];
    thread[cell] = reader.next();
    samples[cell] = reader.next();
    if (hasTags) tag[cell] = reader.next();
    if (labels) labels[cell] = reader.next();
    if (lengthNs) lengthNs[cell] = isSpan ? reader.next() : Math.min(tickNs, endNs - now);
  }
  return { node, thread, samples, tag, labels, timeNs, lengthNs };
}

const decoded = new WeakMap<EventData, Profile>();

/** An event is decoded once, when it is first needed. */
export function decodeProfile(shared: Shared, data: EventData): Profile {
  const known = decoded.get(data);
  if (known) return known;
  const { stacks, ...tables } = data;
  const { recording, threads, labels } = shared;
  const { nodes, leaves } = decodeTree(data);
  const cells = decodeCells(stacks, leaves, shared);
  const sliceNs = stacks.timing === "slices" ? stacks.tickNs : 0;
  const profile = { ...tables, recording, threads, labels, nodes, cells, sliceNs };
  decoded.set(data, profile);
  return profile;
}

/** Null if the page lacks the event. */
export function profileOf(payload: Payload, name: EventName): Profile | null {
  const data = payload.events.find(({ event }) => event === name);
  return data ? decodeProfile(payload, data) : null;
}
