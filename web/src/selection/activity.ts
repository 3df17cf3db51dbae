import { type LabelSet, matchLabels } from "../profile/label-sets";
import { narrow, type Selection } from "../profile/narrow";
import type { EventName, Payload } from "../profile/payload";
import { type Cells, decodeProfile, type Profile } from "../profile/profile";
import { eventsOf } from "../runtime/events";
import { dataOf, type Tab } from "../state/tabs";
import { formatCost } from "../text/events";
import { countOf } from "../text/format";
import { Track } from "../timeline/payload";
import type { Range } from "../timeline/range";
import { stateOf } from "../wall/payload";

/** What the selection is drawn over: how much of something each thread had, and when. */
export interface Activity {
  name: string;
  format: (amount: number) => string;
  cells: Pick<Cells, "thread" | "samples" | "labels" | "timeNs" | "lengthNs">;
  /** Null where the cells cannot have any. */
  labels: LabelSet[] | null;
  /** With what the cells leave out, so that an idle thread can be chosen too. */
  byThread: Float64Array;
  sliceNs: number;
}

const NAMES: Record<EventName, string> = {
  cpu: "CPU time",
  alloc: "Allocated",
  live: "Allocated and still live",
  wall: "Wall time",
  locks: "Waited for locks",
  "lock-holders": "Others waited",
  exceptions: "Thrown",
  probe: "Hits",
};

function sumByThread({ thread, samples }: Activity["cells"], count: number): Float64Array {
  const sums = new Float64Array(count);
  for (let cell = 0; cell < samples.length; cell++) sums[thread[cell]] += samples[cell];
  return sums;
}

function ofProfile(profile: Profile): Activity {
  const { event, cells, threads, sliceNs } = profile;
  const isBusy = (cell: number) => stateOf(cells.tag[cell]) !== Track.idle;
  return {
    name: NAMES[event],
    format: (amount) => formatCost(profile, Math.round(amount)),
    cells: event === "wall" ? narrow(profile, isBusy).cells : cells,
    labels: profile.labels,
    byThread: sumByThread(cells, threads.length),
    sliceNs,
  };
}

function ofRuntime({ runtime, threads }: Payload): Activity {
  const events = runtime ? eventsOf(runtime) : [];
  const cells = {
    thread: Int32Array.from(events, ({ thread }) => thread),
    samples: Float64Array.from(events, ({ count }) => count),
    timeNs: Float64Array.from(events, ({ timeNs }) => timeNs),
    lengthNs: null,
    labels: null,
  };
  const format = (amount: number) => countOf(Math.round(amount), "event");
  return {
    name: "The runtime",
    format,
    cells,
    labels: null,
    byThread: sumByThread(cells, threads.length),
    sliceNs: 0,
  };
}

/** The event that stands behind a view's selection; null for the runtime's. */
export function eventBehind(payload: Payload, tab: Tab) {
  if (tab !== "timeline") return dataOf(payload, tab);
  const sampled = payload.events.filter(({ samples }) => samples > 0);
  return sampled.find(({ event }) => event === "wall") ?? sampled[0] ?? null;
}

export function activityOf(payload: Payload, data: ReturnType<typeof eventBehind>): Activity {
  return data ? ofProfile(decodeProfile(payload, data)) : ofRuntime(payload);
}

/** The amounts of the chosen threads and label in `count` equal parts of `range`. */
export function spread(
  { cells, labels }: Activity,
  { threads, label }: Omit<Selection, "range">,
  { start, end }: Range,
  count: number,
): Float64Array {
  const { thread, samples, timeNs, lengthNs } = cells;
  const passes = labels && label !== null ? matchLabels(labels, label) : null;
  const amounts = new Float64Array(count);
  const partNs = (end - start) / count;
  for (let cell = 0; cell < samples.length; cell++) {
    if (samples[cell] === 0 || (threads && !threads.has(thread[cell]))) continue;
    if (passes && !passes[cells.labels?.[cell] ?? 0]) continue;
    const from = (timeNs[cell] - start) / partNs;
    const length = lengthNs ? lengthNs[cell] / partNs : 0;
    if (length <= 0) {
      if (from >= 0 && from < count) amounts[Math.floor(from)] += samples[cell];
      continue;
    }
    const to = Math.min(count, from + length);
    for (let part = Math.max(0, Math.floor(from)); part < to; part++) {
      amounts[part] += (samples[cell] * (Math.min(to, part + 1) - Math.max(from, part))) / length;
    }
  }
  return amounts;
}

/** What all but a hundredth of the amounts reach at most, so that one outlier does not dim the rest. */
export function usualPeak(amounts: Float64Array): number {
  const sorted = amounts.filter((amount) => amount > 0).sort();
  return sorted[Math.ceil(0.99 * sorted.length) - 1] ?? 0;
}

/** The top of a plot. A spike is cut there, as the time that is accounted when a recording stops. */
export function ceilingOf(amounts: Float64Array): number {
  const highest = amounts.reduce((a, b) => Math.max(a, b), 0);
  return Math.min(highest, 2 * usualPeak(amounts));
}
