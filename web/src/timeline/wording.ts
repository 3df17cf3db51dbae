import { formatBytes, formatCount } from "../text/format";

/** By `Track`. */
export const TRACK_WORDING: [label: string, meaning: string][] = [
  ["Running", "On a core"],
  ["Runnable", "Ready to run, and waiting for a core"],
  ["Blocked", "Waiting for a lock"],
  ["Waiting", "Waiting on purpose: for a condition, a result or another thread"],
  ["Sleeping", "Asleep for a set time"],
  ["I/O", "Waiting for a socket, a pipe or a disk"],
  ["Unknown", "In a state that is not known"],
  ["Idle", "Only waiting for work"],
  ["Lock wait", "A line under the lane: the thread waited for a lock"],
  ["Exceptions", "A mark on top of the lane: the thread threw"],
];

const formatCores = (nsPerSecond: number) => `${formatCount(Math.round(nsPerSecond / 1e7))}%`;

interface CounterWording {
  label: string;
  format: (value: number) => string;
  /** The figure holds for the time before a reading, not after it. */
  isRate?: boolean;
  unit?: string;
}

/** In the order of the plots. */
export const COUNTERS = new Map<string, CounterWording>([
  ["cpu_ns", { label: "CPU", format: formatCores, isRate: true, unit: "of a core" }],
  ["throttled_ns", { label: "Throttled", format: formatCores, isRate: true, unit: "of the time" }],
  ["rss_bytes", { label: "Resident memory", format: formatBytes }],
  ["heap_bytes", { label: "Heap in use", format: formatBytes }],
  ["heap_limit_bytes", { label: "Heap limit", format: formatBytes }],
  ["heap_committed_bytes", { label: "Heap committed", format: formatBytes }],
  ["threads", { label: "Threads", format: formatCount }],
  ["pool_threads", { label: "Pool threads", format: formatCount }],
  ["pool_queue", { label: "Pool queue", format: formatCount }],
]);

export function counterWording(name: string): CounterWording {
  return COUNTERS.get(name) ?? { label: name, format: formatCount };
}
