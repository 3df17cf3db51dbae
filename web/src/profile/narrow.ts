import type { Range } from "../timeline/range";
import { matchLabels } from "./label-sets";
import type { Profile } from "./profile";
import type { ThreadChoice } from "./weights";

/** What every view shows a part of. Null stands for all. */
export interface Selection {
  range: Range | null;
  threads: ThreadChoice;
  /** KEY=GLOB. */
  label: string | null;
}

export const EVERYTHING: Selection = { range: null, threads: null, label: null };

export const isPartial = ({ range, threads, label }: Selection) =>
  range !== null || threads !== null || label !== null;

/** Whether something that happens at one moment is in it. */
export function holds(
  { range, threads }: Omit<Selection, "label">,
  timeNs: number,
  thread: number,
): boolean {
  return (
    (!range || (timeNs >= range.start && timeNs < range.end)) && (threads?.has(thread) ?? true)
  );
}

function withSamples(profile: Profile, samples: Float64Array): Profile {
  let total = 0;
  for (let cell = 0; cell < samples.length; cell++) total += samples[cell];
  return { ...profile, samples: total, cells: { ...profile.cells, samples } };
}

/** The profile with only the samples of the cells that `keeps`. */
export function narrow(profile: Profile, keeps: (cell: number) => boolean): Profile {
  const samples = profile.cells.samples.slice();
  for (let cell = 0; cell < samples.length; cell++) if (!keeps(cell)) samples[cell] = 0;
  return withSamples(profile, samples);
}

/** What lasts is cut at the ends, as by `export --from --to`, so that neighbouring ranges add up. */
export function narrowToRange(profile: Profile, range: Range | null): Profile {
  if (!range) return profile;
  const { start, end } = range;
  const { timeNs, lengthNs, samples: whole } = profile.cells;
  const samples = new Float64Array(whole.length);
  const until = (cell: number, length: number, ns: number) =>
    Math.round(whole[cell] * Math.max(0, Math.min(1, (ns - timeNs[cell]) / length)));
  for (let cell = 0; cell < whole.length && timeNs[cell] < end; cell++) {
    const length = lengthNs ? lengthNs[cell] : 0;
    if (length > 0) samples[cell] = until(cell, length, end) - until(cell, length, start);
    else if (timeNs[cell] >= start) samples[cell] = whole[cell];
  }
  return withSamples(profile, samples);
}

export function narrowToLabel(profile: Profile, label: string | null): Profile {
  if (label === null) return profile;
  const passes = matchLabels(profile.labels, label);
  return narrow(profile, (cell) => passes[profile.cells.labels?.[cell] ?? 0]);
}

export function select(profile: Profile, { range, threads, label }: Selection): Profile {
  const inRange = narrowToLabel(narrowToRange(profile, range), label);
  return threads ? narrow(inRange, (cell) => threads.has(profile.cells.thread[cell])) : inRange;
}

export function eachSampled({ cells }: Profile, visit: (cell: number) => void): void {
  for (let cell = 0; cell < cells.samples.length; cell++) if (cells.samples[cell] > 0) visit(cell);
}

export function samplesByTag(profile: Profile): Map<number, number> {
  const { tag, samples } = profile.cells;
  const sums = new Map<number, number>();
  eachSampled(profile, (cell) => addTo(sums, tag[cell], samples[cell]));
  return sums;
}

export function addTo<Key>(sums: Map<Key, number>, key: Key, amount: number): void {
  sums.set(key, (sums.get(key) ?? 0) + amount);
}
