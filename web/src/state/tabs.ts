import type { EventName, Payload } from "../profile/payload";

/** In the order of the switch. A name is also the view's address. */
const TABS = [
  "crash",
  "cpu",
  "alloc",
  "live",
  "memory",
  "wall",
  "stacks",
  "locks",
  "waiters",
  "lock-holders",
  "exceptions",
  "throws",
  "probes",
  "probe",
  "runtime",
  "timeline",
] as const;

export type Tab = (typeof TABS)[number];

/** The graphs that are reached through a table's view. */
const PARENTS: Partial<Record<Tab, Tab>> = {
  stacks: "wall",
  waiters: "locks",
  "lock-holders": "locks",
  throws: "exceptions",
  probe: "probes",
};

export function graphOf(event: EventName): Tab {
  if (event === "wall") return "stacks";
  if (event === "locks") return "waiters";
  return event === "exceptions" ? "throws" : event;
}

export function listTabs(payload: Payload): Tab[] {
  const { events, memory, wall, locks, throws, probes, runtime, timeline, postmortem } = payload;
  const hasRows = wall || locks || throws || runtime || timeline?.lanes.length;
  const others: Partial<Record<Tab, unknown>> = {
    crash: postmortem?.crashes.length || postmortem?.out_of_memory.length,
    memory,
    wall,
    locks,
    exceptions: throws,
    probes,
    runtime,
    timeline: hasRows && timeline,
  };
  return TABS.filter((tab) => others[tab] || events.some(({ event }) => graphOf(event) === tab));
}

/** The view of what was most likely wanted: the CPU is often sampled for another event's sake. */
export function firstTab(payload: Payload): Tab {
  const { memory, locks } = payload;
  const all = listTabs(payload);
  if (all.includes("crash")) return "crash";
  if (locks && locks.deadlocks.length > 0) return "locks";
  if (memory && (memory.walks.length > 0 || all[0] !== "cpu")) return "memory";
  if (all.includes("wall")) return payload.runtime && payload.timeline ? "timeline" : "wall";
  return locks ? "locks" : all[0];
}

/** The event whose samples a view shows; none for those of the runtime. */
export function dataOf({ events }: Payload, tab: Tab) {
  const name = { memory: "live", probes: "probe" }[tab as string] ?? tab;
  return events.find(({ event }) => event === name || graphOf(event) === tab) ?? null;
}

export function arrangeTabs(payload: Payload, current: Tab, open: (tab: Tab) => void) {
  const all = listTabs(payload);

  const headOf = (tab: Tab) => all.find((each) => each === PARENTS[tab]) ?? tab;
  return {
    all,
    current,
    open,
    heads: all.filter((tab) => headOf(tab) === tab),
    /** The open view's table, and then that table's graphs. */
    family: all.filter((tab) => headOf(tab) === headOf(current)),
  };
}

export type Tabs = ReturnType<typeof arrangeTabs>;
