// What src/host/export/html_payload.cc writes into the page. The two always ship together.

import type { Postmortem } from "../crash/payload";
import type { Throws } from "../exceptions/payload";
import type { Locks } from "../locks/payload";
import type { Memory } from "../memory/payload";
import type { Probes } from "../probes/payload";
import type { Runtime } from "../runtime/payload";
import type { Timeline } from "../timeline/payload";
import type { Range } from "../timeline/range";
import type { Wall } from "../wall/payload";
import type { LabelSet } from "./label-sets";

/** The numbers are those of recording::FrameKind, and one more. */
export const Kind = {
  managed: 0,
  native: 1,
  runtime: 2,
  kernel: 3,
  marker: 4,
  /** What was allocated or thrown: the leaf of its stack. */
  type: 5,
  /** The root of every stack, when several processes were recorded. */
  process: 6,
} as const;

export const FRAME_KINDS = [Kind.managed, Kind.native, Kind.runtime, Kind.kernel, Kind.marker];

export type EventName =
  "cpu" | "alloc" | "live" | "wall" | "locks" | "lock-holders" | "exceptions" | "probe";

export type Cause = [name: string, samples: number];

export interface Process {
  label: string;
  runtime: string;
  runtimeVersion: string;
  command: string[];
  attached: boolean;
  trigger: string;
  notes: string[];
  cpuNs: number;
  dropped: Cause[];
}

export interface Thread {
  process: number;
  tid: number;
  name: string;
}

/** A line of the program. What is not known is empty or 0. */
export interface Where {
  process: number;
  method: string;
  file: string;
  line: number;
}

/** The line of the program that waited or threw. */
export interface CallSite extends Where {
  /** The library's method that it called; empty if there is none. */
  via: string;
}

export interface Loss {
  samples: number;
  causes: Cause[];
}

/** As in analysis::Losses. */
export type LossKind =
  | "dropped"
  | "broken"
  | "truncated"
  | "unnamed"
  | "withoutSymbols"
  | "unsampled"
  | "kernelWithoutStack"
  | "inexact";

/** How allocations were sampled. */
export interface HeapSampling {
  intervalBytes: number;
  allocatedBytes: number;
  /** Over the time that passes the filter. */
  bytesPerSecond: number;
  droppedBytes: number;
  /** The objects that left the sample alive. */
  thinned: number;
  /** Each of those that stayed stands for at least this many bytes. */
  leastBytes: number;
  hasCollection: boolean;
}

export interface Recording {
  toolVersion: string;
  host: string;
  startMs: number;
  durationNs: number;
  intervalNs: number;
  maxDepth: number;
  /** The export's filter, as the words of a command line. */
  filter: string[];
  /** What is missing from a cut or damaged file. */
  problem: string;
  processes: Process[];
  heap: HeapSampling;
}

/** Columns, indexed by method. */
export interface Methods {
  name: string[];
  kind: number[];
  /** 1 for the program's own code, as analysis::AuthorOf tells it. */
  isOwn: number[];
  /** An index into `origins`. */
  origin: number[];
  /** The libraries and source files of code, or the command of a process. */
  origins: string[][];
}

/** Columns, indexed by frame: a line of a method in one form, such as interpreted or inlined. */
export interface Frames {
  method: number[];
  form: number[];
  tier: number[];
  /** 0 where it is not known. */
  line: number[];
  /** An index into `files`, of which the first stands for none. */
  file: number[];
  /** `source` is an index into `Payload.sources`, and null without --source. */
  files: { path: string; source: number | null }[];
}

/** Without lines and without a problem, it was not found. */
export interface Source {
  path: string;
  lines: string[];
  problem: string;
}

/** As analysis::Finding. */
export interface Finding {
  rule: string;
  warns: boolean;
  process: number;
  claim: string;
  evidence: string;
  event: EventName | "runtime" | "crash";
  method: string;
  range: Range | null;
}

export interface Stacks {
  /** Of the prefix tree, without its root. */
  nodeCount: number;
  cellCount: number;
  /** A cell is one sample with a time, one with a length too, or the sum of those in a tick. */
  timing: "moments" | "spans" | "slices";
  tickNs: number;
  hasTags: boolean;
  hasLabels: boolean;
  /**
   * Base64 of LEB128 numbers. For each stack, in preorder: how many frames it shares with the one
   * before, a count, and that many further frames.
   */
  tree: string;
  /**
   * Likewise, for each cell in time order: the ticks since the one before, or since the timeline's
   * start; the index of its stack; its thread; its samples; its tag; its labels; a span's
   * nanoseconds. The payload of each event's table says what the tags are.
   */
  cells: string;
}

/**
 * "Samples" are bytes of the heap's events, nanoseconds of locks and a count of exceptions, here
 * and in all that is made from this.
 */
export interface EventData {
  event: EventName;
  samples: number;
  /** How many times the event was sampled. */
  taken: number;
  losses: Record<LossKind, Loss>;
  methods: Methods;
  frames: Frames;
  stacks: Stacks;
}

export interface Payload {
  recording: Recording;
  threads: Thread[];
  labels: LabelSet[];
  /** The gravest first. */
  findings: Finding[];
  sources: Source[];
  /** Those that have a graph. Empty only if `runtime` is not null. */
  events: EventData[];
  /** Null without the live event. */
  memory: Memory | null;
  /** Likewise, each of these is null without its event. */
  wall: Wall | null;
  locks: Locks | null;
  throws: Throws | null;
  probes: Probes | null;
  runtime: Runtime | null;
  /** Null unless a process died or ran out of memory, or a flight recorder saved the file. */
  postmortem: Postmortem | null;
  /** Null for a file without times. */
  timeline: Timeline | null;
}
