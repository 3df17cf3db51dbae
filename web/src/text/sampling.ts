import type { EventName, HeapSampling } from "../profile/payload";
import { isOfHeap } from "./events";
import { formatBytes } from "./format";

const SAMPLING: Partial<Record<EventName, string>> = {
  wall: "Every thread is sampled, running or not, so the times add up to more than the duration.",
  locks:
    "Short waits are sampled and scaled up. Waiting on purpose, as for a condition, is not contention.",
  "lock-holders": "A lock's holder is sampled while others wait, and is charged with their time.",
  exceptions:
    "Counts by type are exact. In a storm stacks are sampled, and one stands for many throws.",
  probe: "Hits over the rate limit are left out. The table has the exact counts.",
};

/** How the figures of an event came about. Empty for the CPU, whose header says it all. */
export function describeSampling(event: EventName, { intervalBytes }: HeapSampling): string {
  if (!isOfHeap(event)) return SAMPLING[event] ?? "";
  const sampled = `About one object in every ${formatBytes(intervalBytes)} allocated is sampled`;
  return event === "alloc"
    ? `${sampled}, and sizes are estimates scaled up from those.`
    : `${sampled} and followed until it dies. Sizes are estimates, and leave out objects that are older than the recording.`;
}
