import { type EventName, FRAME_KINDS, Kind } from "../profile/payload";
import type { Profile } from "../profile/profile";
import { countOf, formatBytes, formatCount, formatTime } from "./format";

/** What differs between the graphs of the events. */
interface Wording {
  /** Of its samples. */
  unit: "intervals" | "bytes" | "nanoseconds" | "exceptions" | "hits";
  /** What the width of a frame stands for. */
  measure: string;
  all: string;
  self: string;
  total: string;
  topDown: string;
  inverted: string;
  /** What the gap to the right of a frame's children means, or what ends a stack. */
  ends: string;
  searched: string;
  kinds: number[];
}

const OF_TIME = {
  topDown: "Callers on top, what they call below",
  ends: "the gap to their right is its self time",
  searched: "methods",
  kinds: FRAME_KINDS,
};

const OF_HEAP = {
  unit: "bytes" as const,
  topDown: "Callers on top, the types that they allocate at the bottom",
  inverted: "Types on top, the methods that allocate them below",
  ends: "each stack ends in the type that was allocated",
  searched: "methods and types",
  kinds: [Kind.managed, Kind.native, Kind.runtime, Kind.marker, Kind.type],
};

export const WORDING: Record<EventName, Wording> = {
  cpu: {
    ...OF_TIME,
    unit: "intervals",
    measure: "the CPU time",
    all: "All samples shown",
    self: "Time in the method's own code",
    total: "Time in the method and in what it calls",
    inverted: "Running methods on top, their callers below",
  },
  alloc: {
    ...OF_HEAP,
    measure: "the bytes that were allocated",
    all: "All allocations shown",
    self: "Bytes that the method's own code allocated, or all bytes of a type",
    total: "Bytes that the method and what it calls allocated",
  },
  live: {
    ...OF_HEAP,
    measure: "the bytes that were allocated during the recording and were live at its end",
    all: "All live objects shown",
    self: "Live bytes that the method's own code allocated, or all live bytes of a type",
    total: "Live bytes that the method and what it calls allocated",
  },
  wall: {
    ...OF_TIME,
    unit: "intervals",
    measure: "the threads' time, running or not",
    all: "All time shown",
    self: "Time in the method's own code, running or not",
    total: "Time in the method and in what it calls, running or not",
    inverted: "Where threads were on top, the callers below",
  },
  locks: {
    ...OF_TIME,
    unit: "nanoseconds",
    measure: "the time that threads waited for locks",
    all: "All waits shown",
    self: "Time that the method's own code waited for a lock",
    total: "Time that the method and what it calls waited for a lock",
    topDown: "Callers on top, the methods that waited at the bottom",
    inverted: "Methods that waited on top, their callers below",
  },
  "lock-holders": {
    ...OF_TIME,
    unit: "nanoseconds",
    measure: "the time that other threads waited while a lock's holder was in it",
    all: "All holders shown",
    self: "Time that others waited while a holder was in the method's own code",
    total: "Time that others waited while a holder was in the method or in what it calls",
    topDown: "What holders did while others waited: callers on top",
    inverted: "What holders ran on top, the callers below",
  },
  exceptions: {
    ...OF_HEAP,
    unit: "exceptions",
    measure: "the exceptions that were thrown",
    all: "All exceptions shown",
    self: "Exceptions that the method's own code threw, or all of a type",
    total: "Exceptions that the method and what it calls threw",
    topDown: "Callers on top, the types that they throw at the bottom",
    inverted: "Types on top, the methods that throw them below",
    ends: "each stack ends in the type that was thrown",
  },
  probe: {
    ...OF_TIME,
    unit: "hits",
    measure: "the probe's hits",
    all: "All hits shown",
    self: "Hits in the method's own code",
    total: "Hits in the method and in what it calls",
    topDown: "Callers on top, the probed methods at the bottom",
    inverted: "Probed methods on top, their callers below",
    ends: "each stack ends where the probe was hit",
  },
};

/** A figure without its noun: "12" samples or exceptions, "6.29 MB" or "40 ms". */
export function formatFigure(event: EventName, samples: number): string {
  const { unit } = WORDING[event];
  if (unit === "bytes") return formatBytes(samples);
  return unit === "nanoseconds" ? formatTime(samples) : formatCount(samples);
}

/** "12 samples", "3 exceptions", "6.29 MB" or "40 ms". */
export function formatAmount(event: EventName, samples: number): string {
  const { unit } = WORDING[event];
  if (unit === "intervals") return countOf(samples, "sample");
  if (unit === "hits") return countOf(samples, "hit");
  return unit === "exceptions" ? countOf(samples, "exception") : formatFigure(event, samples);
}

/** The time, the memory or the count that `samples` stand for. */
export function formatCost({ event, recording }: Profile, samples: number): string {
  return WORDING[event].unit === "intervals" && recording.intervalNs > 0
    ? formatTime(samples * recording.intervalNs)
    : formatFigure(event, samples);
}

/** "~1,200" if the waits were sampled. */
export function formatWaits({ waits, samples }: { waits: number; samples: number }): string {
  return (waits === samples ? "" : "~") + formatCount(waits);
}

export const isOfHeap = (event: EventName) => WORDING[event].unit === "bytes";

/** Whether its stacks end in a type. */
export const hasTypes = (event: EventName) => WORDING[event].kinds.includes(Kind.type);
