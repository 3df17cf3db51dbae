import { useLayoutEffect, useState } from "preact/hooks";
import type { EventName, Payload } from "../profile/payload";

/** In the order of the switch. A name is also the view's address. */
const TABS = [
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
};

export function graphOf(event: EventName): Tab {
  if (event === "wall") return "stacks";
  if (event === "locks") return "waiters";
  return event === "exceptions" ? "throws" : event;
}

function listTabs({ events, memory, wall, locks, throws, runtime, timeline }: Payload): Tab[] {
  const others: Partial<Record<Tab, unknown>> = {
    memory,
    wall,
    locks,
    exceptions: throws,
    runtime,
    timeline,
  };
  return TABS.filter((tab) => others[tab] || events.some(({ event }) => graphOf(event) === tab));
}

/** The view of what was most likely wanted: the CPU is often sampled for another event's sake. */
function firstTab({ memory, locks }: Payload, all: Tab[]): Tab {
  if (locks && locks.deadlocks.length > 0) return "locks";
  if (memory && (memory.walks.length > 0 || all[0] !== "cpu")) return "memory";
  if (all.includes("wall")) return all.includes("runtime") ? "timeline" : "wall";
  return locks ? "locks" : all[0];
}

/** The open view. It is in the address, so that links and the browser's Back button work. */
export function useTabs(payload: Payload) {
  const all = listTabs(payload);
  const addressed = () => all.find((tab) => location.hash === `#${tab}`) ?? firstTab(payload, all);

  const [current, setCurrent] = useState(addressed);
  useLayoutEffect(() => {
    const follow = () => setCurrent(addressed());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);

  function open(tab: Tab): void {
    if (tab === current) return;
    setCurrent(tab);
    location.hash = tab;
  }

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

export type Tabs = ReturnType<typeof useTabs>;
