import { timeAxis } from "../ui/scale";

/** Nanoseconds from the recording's start. */
export interface Range {
  start: number;
  end: number;
}

const SHORTEST_NS = 100_000;

export const lengthOf = ({ start, end }: Range) => end - start;

/** Moves and trims `range` so that it lies in `whole`. Returns `whole` itself if it fills that. */
export function within(whole: Range, range: Range): Range {
  const length = Math.max(SHORTEST_NS, lengthOf(range));
  if (length >= lengthOf(whole)) return whole;
  const start = Math.max(whole.start, Math.min(range.start, whole.end - length));
  return { start, end: start + length };
}

/** The time `at` keeps its place. */
export function scaled(range: Range, factor: number, at: number): Range {
  const by = Math.max(factor, SHORTEST_NS / lengthOf(range));
  return { start: at - (at - range.start) * by, end: at + (range.end - at) * by };
}

export function shifted({ start, end }: Range, by: number): Range {
  return { start: start + by, end: end + by };
}

/** Seconds, or from five minutes on a clock's reading, with the digits to tell `stepNs` apart. */
export function formatMoment(ns: number, stepNs: number): string {
  const digits = Math.max(0, Math.min(6, Math.ceil(9 - Math.log10(stepNs) - 1e-9)));
  const seconds = Number((ns / 1e9).toFixed(digits));
  if (seconds < 300) return `${seconds.toFixed(digits)} s`;
  const rest = (seconds % 60).toFixed(digits).padStart(digits > 0 ? digits + 3 : 2, "0");
  const minutes = Math.floor(seconds / 60);
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

export function formatRange(range: Range, step = lengthOf(range) / 20): string {
  return `${formatMoment(range.start, step)} to ${formatMoment(range.end, step)}`;
}

/** Round times in `range`, at most about `most`. */
export function ticksOf(range: Range, most: number): { at: number; label: string }[] {
  const step = timeAxis(0, lengthOf(range), Math.max(2, most)).ticks[1]?.at ?? lengthOf(range);
  const first = Math.ceil(range.start / step);
  return Array.from({ length: Math.floor(range.end / step) - first + 1 }, (_, index) => {
    const at = (first + index) * step;
    return { at, label: formatMoment(at, step) };
  });
}
