import type { Tab, Tabs } from "../state/tabs";
import { useShortcuts } from "./hooks";

const WORDING: Record<Tab, [label: string, meaning: string]> = {
  crash: ["Crash", "How a process died, or ran out of memory"],
  cpu: ["CPU", "Where the time went"],
  alloc: ["Allocations", "What allocated memory"],
  live: ["Live", "What allocated the memory that is still in use"],
  memory: ["Memory", "Leaks, and the heap over time"],
  wall: ["Wall", "Where threads were, running or not"],
  stacks: ["Stacks", "The threads' stacks, running or not"],
  locks: ["Locks", "Which locks threads waited for"],
  waiters: ["Waiters", "The code that waited for a lock"],
  "lock-holders": ["Holders", "What a lock's holder did while others waited"],
  exceptions: ["Exceptions", "What was thrown, and where"],
  throws: ["Throws", "The code that threw"],
  probes: ["Probe", "The calls that a probe counted, and its hits"],
  probe: ["Stacks", "The code that reached the probe"],
  runtime: ["Runtime", "Collections, pauses, compilations and classes"],
  timeline: ["Timeline", "Threads, pauses and counters over time"],
};

export function TabSwitch({ tabs: { heads, family, open } }: { tabs: Tabs }) {
  useShortcuts(new Map(heads.map((tab, index) => [String(index + 1), () => open(tab)])));
  return (
    <nav class="joined tabs" aria-label="Views">
      {heads.map((tab, index) => (
        <button
          key={tab}
          type="button"
          title={`${WORDING[tab][1]} (${index + 1})`}
          aria-pressed={tab === family[0]}
          onClick={() => open(tab)}
        >
          {WORDING[tab][0]}
        </button>
      ))}
    </nav>
  );
}

/** Between a table and its graphs. */
export function FamilySwitch({ tabs: { family, current, open } }: { tabs: Tabs }) {
  return (
    <nav class="family" aria-label={WORDING[family[0]][0]}>
      {family.map((tab, index) => (
        <button
          key={tab}
          type="button"
          title={WORDING[tab][1]}
          aria-pressed={tab === current}
          onClick={() => open(tab)}
        >
          {index === 0 ? "Table" : WORDING[tab][0]}
        </button>
      ))}
    </nav>
  );
}
