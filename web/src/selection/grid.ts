import type { Payload } from "../profile/payload";
import type { Timeline } from "../timeline/payload";
import type { Range } from "../timeline/range";
import type { Activity } from "./activity";

/** Equal steps of time that cover the recording. */
export interface Steps extends Range {
  stepNs: number;
  count: number;
}

/** The steps, cut into columns that are read from the top down. */
export interface Grid extends Steps {
  rows: number;
  columns: number;
}

const [MILLISECOND, SECOND] = [1e6, 1e9];
const MOST_ROWS = 50;

/** The least of 1, 2, 5, 10, 20 … milliseconds that is at least `ns`. */
function roundUp(ns: number): number {
  for (let power = MILLISECOND; ; power *= 10) {
    const fit = [power, 2 * power, 5 * power].find((step) => step >= ns);
    if (fit) return fit;
  }
}

/** A step that is shorter than the time between samples would show only that rhythm. */
export function finestStep({ recording }: Payload, activity: Activity, isSampled: boolean): number {
  return Math.max(activity.sliceNs, isSampled ? recording.intervalNs : 0);
}

function cover({ startNs, endNs }: Timeline, unitNs: number): Range {
  return { start: Math.floor(startNs / unitNs) * unitNs, end: Math.ceil(endNs / unitNs) * unitNs };
}

export function stepsOf(timeline: Timeline, most: number, finestNs: number): Steps {
  const stepNs = roundUp(Math.max(finestNs, (timeline.endNs - timeline.startNs) / most));
  const { start, end } = cover(timeline, stepNs);
  return { start, end, stepNs, count: (end - start) / stepNs };
}

/** A column is a second, or as many more as make the recording fit into `mostColumns`. */
export function gridOf(timeline: Timeline, mostColumns: number, finestNs: number): Grid {
  const columnNs = roundUp(
    Math.max(SECOND, finestNs, (timeline.endNs - timeline.startNs) / mostColumns),
  );
  let stepNs = roundUp(Math.max(finestNs, columnNs / MOST_ROWS));
  while (columnNs % stepNs !== 0) stepNs = roundUp(stepNs + 1);
  const { start, end } = cover(timeline, columnNs);
  const [rows, columns] = [columnNs / stepNs, (end - start) / columnNs];
  return { start, end, stepNs, count: rows * columns, rows, columns };
}

/** From one step to another, with both. */
export function rangeOf({ start, stepNs }: Steps, one: number, other = one): Range {
  return {
    start: start + Math.min(one, other) * stepNs,
    end: start + (Math.max(one, other) + 1) * stepNs,
  };
}
