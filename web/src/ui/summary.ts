import type { EventData, Payload, Process } from "../profile/payload";
import { formatFigure, formatWaits, WORDING } from "../text/events";
import { formatBytes, formatCount, formatTime } from "../text/format";
import { runtimeLabel, triggerOf } from "../text/labels";
import type { Fact } from "./details";

function distinct(processes: Process[], of: (process: Process) => string): string {
  return [...new Set(processes.map(of))].join(", ");
}

function factsOf({ recording, wall, locks, timeline }: Payload, data: EventData | null): Fact[] {
  const { processes, intervalNs, heap } = recording;
  const cpuNs = processes.reduce((sum, process) => sum + process.cpuNs, 0);
  const cpuTime: Fact = ["CPU time", cpuNs > 0 ? formatTime(cpuNs) : ""];
  const interval: Fact = ["Interval", intervalNs > 0 ? formatTime(intervalNs) : ""];
  if (!data) return cpuNs > 0 ? [cpuTime] : [];
  const taken = formatCount(data.taken);
  switch (data.event) {
    case "cpu":
      return [
        cpuTime,
        ["Samples", formatCount(data.samples)],
        interval,
        ["Trigger", distinct(processes, triggerOf)],
      ];
    case "alloc":
      return [
        ["Allocated", formatBytes(heap.allocatedBytes)],
        ["Rate", timeline ? `${formatBytes(heap.bytesPerSecond)}/s` : ""],
        ["Samples", taken],
        ["Interval", formatBytes(heap.intervalBytes)],
      ];
    case "live":
      return [
        ["Allocated", formatBytes(heap.allocatedBytes)],
        ["Still live", heap.hasCollection ? formatBytes(data.samples) : "unknown"],
        ["Live samples", taken],
        ["Interval", formatBytes(heap.intervalBytes)],
      ];
    case "wall":
      return [
        ["Wall time", wall ? formatTime(wall.totalNs) : ""],
        ["Idle", wall ? formatTime(wall.idleNs) : ""],
        interval,
      ];
    case "locks":
      return [
        ["Waited", formatTime(data.samples)],
        ["Waits", locks ? formatWaits(locks) : ""],
        ["Samples", taken],
      ];
    case "lock-holders":
      return [
        ["Waited", locks ? formatTime(locks.waitNs) : ""],
        ["With the holder known", formatTime(data.samples)],
        ["Samples", taken],
      ];
    case "exceptions":
      return [
        ["Thrown", formatCount(data.samples)],
        ["Stacks", taken],
      ];
    case "probe":
      return [["Hits", formatCount(data.samples)]];
  }
}

/** The header's figures for the view of `data`, or of the runtime. */
export function summarise(payload: Payload, data: EventData | null): Fact[] {
  const { processes, durationNs, intervalNs } = payload.recording;
  // An imported file may have sums alone.
  if (intervalNs === 0 && data && !payload.timeline) {
    const name = WORDING[data.event].unit === "intervals" ? "Samples" : "Total";
    return [[name, formatFigure(data.event, data.samples)]];
  }
  return [
    ["Runtime", distinct(processes, runtimeLabel)],
    ["Duration", formatTime(durationNs)],
    ...factsOf(payload, data),
  ];
}
