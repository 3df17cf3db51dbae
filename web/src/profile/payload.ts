// What src/host/export/html_payload.cc writes into the page. The two always ship together.

import type { Throws } from "../exceptions/payload";
import type { Locks } from "../locks/payload";
import type { Memory } from "../memory/payload";
import type { Runtime } from "../runtime/payload";
import type { Timeline } from "../timeline/payload";
import type { Wall } from "../wall/payload";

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
  /** An index into `origins`. */
  origin: number[];
  /** The libraries and source files of code, or the command of a process. */
  origins: string[][];
}

/** Columns, indexed by frame: a method in one form, such as interpreted or inlined. */
export interface Frames {
  method: number[];
  form: number[];
  tier: number[];
}

export interface Stacks {
  /** Of the prefix tree, without its root. */
  nodeCount: number;
  /** Distinct sets of stack, thread, tag and slice. */
  cellCount: number;
  /** The length of a slice of the timeline; 0 if cells have neither a tag nor a slice. */
  sliceNs: number;
  /**
   * Base64 of LEB128 numbers. For each stack, in sorted order: how many frames it shares with the
   * one before; a count and that many further frames; a count and that many cells. A cell is
   * (thread, samples), or (thread, samples, tag, slice). The tables of wall time, locks and
   * exceptions say what the tags are.
   */
  encoded: string;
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
  /** Those that have a graph. Empty only if `runtime` is not null. */
  events: EventData[];
  /** Null without the live event. */
  memory: Memory | null;
  /** Likewise, each of these is null without its event. */
  wall: Wall | null;
  locks: Locks | null;
  throws: Throws | null;
  runtime: Runtime | null;
  /** Null in a page that has only the CPU and the heap. */
  timeline: Timeline | null;
}
