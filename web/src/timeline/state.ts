import { useMemo, useState } from "preact/hooks";
import type { Payload } from "../profile/payload";
import type { Navigator } from "../state/navigator";
import type { Timeline } from "./payload";
import { lengthOf, type Range, scaled, shifted, within } from "./range";
import { type LaneChoice, listRows, type Row } from "./rows";

/** How many presses of an arrow key cross the view. */
export const KEY_STEPS = 50;

/** The rows and the cursor. The time in view and the picked thread are the page's selection. */
export function useTimeline(payload: Payload, timeline: Timeline, navigator: Navigator) {
  const { address, change } = navigator;
  const whole = useMemo(() => ({ start: timeline.startNs, end: timeline.endNs }), [timeline]);
  const range = address.range ?? whole;
  const allAreIdle = timeline.lanes.every((lane) => lane.idle);
  const [choice, choose] = useState<LaneChoice>({ text: "", showsIdle: allAreIdle });
  const rows = useMemo(() => listRows(payload, timeline, choice), [payload, timeline, choice]);
  const [wanted, setWanted] = useState<Row | null>(null);
  const [cursorAt, setCursor] = useState<number | null>(null);

  const isWanted = (row: Row) =>
    row.label === wanted?.label && row.detail === wanted.detail && row.process === wanted.process;
  const isChosen = (row: Row) =>
    row.type === "thread" && address.threads?.has(row.lane.thread) === true;
  const picked =
    rows.find(
      address.threads?.size === 1 ? isChosen : (row) => row.type !== "thread" && isWanted(row),
    ) ?? null;
  const isInView = cursorAt !== null && cursorAt >= range.start && cursorAt <= range.end;
  const cursor = isInView ? cursorAt : (range.start + range.end) / 2;
  const show = (next: Range, gesture?: string) => change({ range: within(whole, next) }, gesture);
  // A wheel can turn several times between two paints.
  const latest = () => navigator.address.range ?? whole;

  function pick(row: Row | null): void {
    setWanted(row);
    if (row?.type === "thread") change({ threads: new Set([row.lane.thread]) }, "lane");
    else if (picked?.type === "thread") change({ threads: null }, "lane");
  }

  function moveCursor(steps: number): void {
    const by = (steps * lengthOf(range)) / KEY_STEPS;
    const next = Math.max(whole.start, Math.min(whole.end, cursor + by));
    if (next < range.start || next > range.end) show(shifted(range, by), "pan");
    setCursor(next);
  }

  function movePick(by: number): void {
    const index = picked ? rows.indexOf(picked) + by : Math.max(0, by - 1);
    pick(rows[Math.max(0, Math.min(rows.length - 1, index))] ?? null);
  }

  return {
    timeline,
    hasWall: payload.wall !== null,
    range,
    isZoomed: range !== whole,
    show,
    zoom: (factor: number, at = cursor) => show(scaled(latest(), factor, at), "zoom"),
    pan: (share: number) => show(shifted(latest(), share * lengthOf(latest())), "pan"),
    reset: () => change({ range: null }),
    threads: address.threads,
    label: address.label,
    choice,
    choose,
    rows,
    picked,
    pick,
    movePick,
    cursor,
    setCursor,
    moveCursor,
  };
}

export type TimelineState = ReturnType<typeof useTimeline>;
