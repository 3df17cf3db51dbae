// The page's state, as the part of its address after "#". Reading never fails: what makes no sense
// is left at its default.
import { isCondition } from "../profile/label-sets";
import type { Selection } from "../profile/narrow";
import type { Payload } from "../profile/payload";
import { STATES } from "../timeline/payload";
import type { Range } from "../timeline/range";
import { firstTab, listTabs, type Tab } from "./tabs";

export const PANES = ["methods", "calls", "lines"] as const;
export type Pane = (typeof PANES)[number];

/** What each graph has for itself. */
export interface GraphState {
  /** The methods from the root to the zoomed frame. */
  zoom: number[];
  search: string;
  isRegex: boolean;
  inverted: boolean;
  showsStartup: boolean;
  /** The name of the picked method. */
  method: string | null;
  /** The row of the event's table that it is narrowed to. */
  row: number | null;
  /** Of wall time; null for the usual ones. */
  states: number[] | null;
}

export interface Address extends Selection, GraphState {
  view: Tab;
  ownCode: boolean;
  showsHeatMap: boolean;
  showsTree: boolean;
  pane: Pane;
}

export const PLAIN_GRAPH: GraphState = {
  zoom: [],
  search: "",
  isRegex: false,
  inverted: false,
  showsStartup: false,
  method: null,
  row: null,
  states: null,
};

const FLAGS = {
  regex: "isRegex",
  inverted: "inverted",
  startup: "showsStartup",
  mine: "ownCode",
  heatmap: "showsHeatMap",
  tree: "showsTree",
} as const;

const NUMBER = /^\d{1,9}$/;

/** As in "0-3,7". */
function spellSet(numbers: Iterable<number>): string {
  const runs: number[][] = [];
  for (const number of [...numbers].sort((a, b) => a - b)) {
    const last = runs.at(-1);
    if (last?.at(-1) === number - 1) last[1] = number;
    else runs.push([number]);
  }
  return runs.map((run) => run.join("-")).join(",") || "none";
}

function readSet(text: string | null, count: number): number[] | null {
  if (text === "none") return [];
  const numbers = new Set<number>();
  for (const run of text?.split(",", count) ?? []) {
    const [first, last = first] = run.split("-");
    if (!NUMBER.test(first) || !NUMBER.test(last)) return null;
    for (let at = Number(first); at <= Number(last) && at < count; at++) numbers.add(at);
  }
  return numbers.size > 0 ? [...numbers] : null;
}

const MICROSECOND = 1000;

/** In whole microseconds, as the address has it. Null if it is empty, or all of the recording. */
export function fitRange({ timeline }: Payload, { start, end }: Range): Range | null {
  if (!timeline) return null;
  const round = (ns: number) => Math.round(ns / MICROSECOND) * MICROSECOND;
  const [from, to] = [
    round(Math.max(start, timeline.startNs)),
    round(Math.min(end, timeline.endNs)),
  ];
  const isAll = from <= round(timeline.startNs) && to >= round(timeline.endNs);
  return from < to && !isAll ? { start: from, end: to } : null;
}

export function spellAddress(address: Address): string {
  const { range, threads, label, zoom, search, method, row, states, pane } = address;
  const values = {
    from: range && range.start / 1e9,
    to: range && range.end / 1e9,
    threads: threads && spellSet(threads),
    label,
    row,
    states: states && spellSet(states),
    zoom: zoom.join(".") || null,
    search: search || null,
    method,
    pane: pane === PANES[0] ? null : pane,
  };
  const words = Object.entries(values)
    .filter(([, value]) => value !== null)
    .map(([name, value]) =>
      String(new URLSearchParams({ [name]: String(value) })).replaceAll("%2C", ","),
    );
  for (const [name, key] of Object.entries(FLAGS)) if (address[key]) words.push(name);
  return `#${address.view}${words.length > 0 ? "?" : ""}${words.join("&")}`;
}

export function readAddress(payload: Payload, hash: string): Address {
  const [name] = hash.slice(1).split("?", 1);
  const words = new URLSearchParams(hash.slice(name.length + 1));
  const time = (key: string, otherwise: number) => Number(words.get(key) || otherwise) * 1e9;
  const threads = readSet(words.get("threads"), payload.threads.length);
  const zoom = words.get("zoom")?.split(".") ?? [];
  const label = words.get("label") ?? "";
  const row = words.get("row") ?? "";
  const address: Address = {
    ...PLAIN_GRAPH,
    ...{ ownCode: false, showsHeatMap: false, showsTree: false },
    view: listTabs(payload).find((tab) => tab === name) ?? firstTab(payload),
    range: fitRange(payload, { start: time("from", 0), end: time("to", Infinity) }),
    threads: threads && new Set(threads),
    label: isCondition(label) && payload.labels.length > 1 ? label : null,
    zoom: zoom.every((method) => NUMBER.test(method)) ? zoom.map(Number) : [],
    search: words.get("search") ?? "",
    method: words.get("method"),
    row: NUMBER.test(row) ? Number(row) : null,
    states: readSet(words.get("states"), STATES.length),
    pane: PANES.find((pane) => pane === words.get("pane")) ?? PANES[0],
  };
  for (const [word, key] of Object.entries(FLAGS)) address[key] = words.has(word);
  return address;
}
