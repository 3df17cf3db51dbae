import { addTo, holds, type Selection } from "../profile/narrow";
import type { Payload } from "../profile/payload";
import { eventsOf, type RuntimeEvent } from "./events";
import type { ListedEvent, Runtime, SpanGroup, Spans } from "./payload";

/** These concern every thread. */
const OF_PROCESS = ["gc", "pause", "vm_start", "vm_init", "vm_death"];

type Part = Pick<SpanGroup, "name" | "cause" | "pauseNs" | "bytes">;

/** As analysis::SurveyTimelines reads each kind. */
function partOf({ kind, texts, numbers, durationNs }: RuntimeEvent): Part {
  const [first = 0, before = 0, after = before] = numbers.map((number) => number ?? undefined);
  const text = (slot: number) => texts[slot] ?? "";
  if (kind.type === "gc")
    return { name: text(2), cause: text(1), pauseNs: first, bytes: Math.max(0, before - after) };
  if (kind.type === "pause") return { name: text(0), cause: "", pauseNs: durationNs, bytes: 0 };
  return { name: text(1), cause: "", pauseNs: 0, bytes: first };
}

function sumSpans(events: RuntimeEvent[], type: string): Spans {
  const empty = (name = "", cause = ""): SpanGroup => ({
    name,
    cause,
    count: 0,
    durationNs: 0,
    pauseNs: 0,
    longestPauseNs: 0,
    bytes: 0,
  });
  const all = empty();
  const groups = new Map<string, SpanGroup>();
  for (const event of events.filter(({ kind }) => kind.type === type)) {
    const { name, cause, pauseNs, bytes } = partOf(event);
    const key = `${name}\n${cause}`;
    const group = groups.get(key) ?? empty(name, cause);
    groups.set(key, group);
    for (const sum of [all, group]) {
      sum.count += event.count;
      sum.durationNs += event.durationNs;
      sum.pauseNs += pauseNs;
      sum.longestPauseNs = Math.max(sum.longestPauseNs, pauseNs / event.count);
      sum.bytes += bytes;
    }
  }
  const ranked = [...groups.values()].sort((a, b) => b.pauseNs - a.pauseNs || b.count - a.count);
  return { ...all, groups: ranked, groupCount: ranked.length };
}

/** The part of an event that is in the selection, cut as by `export --from --to`. */
function cut(runtime: Runtime, { range, threads }: Selection, event: ListedEvent): ListedEvent[] {
  const [kind, timeNs, durationNs, count, thread, texts, numbers] = event;
  const { type } = runtime.kinds[kind];
  const within = { range, threads: OF_PROCESS.includes(type) ? null : threads };
  const start = Math.max(timeNs, range?.start ?? 0);
  if (!holds(within, durationNs > 0 ? start : timeNs, thread)) return [];
  if (durationNs === 0) return [event];
  const length = Math.min(timeNs + durationNs, range?.end ?? Infinity) - start;
  const [pauseNs, ...others] = numbers;
  const parts =
    type === "gc" && pauseNs ? [Math.round((pauseNs * length) / durationNs), ...others] : numbers;
  return length > 0 ? [[kind, start, length, count, thread, texts, parts]] : [];
}

/** It is summed from the events that the page lists. */
export function selectRuntime({ threads }: Payload, whole: Runtime, selection: Selection): Runtime {
  const runtime = {
    ...whole,
    events: whole.events.flatMap((event) => cut(whole, selection, event)),
  };
  runtime.processes = whole.processes.map((of) => {
    const events = eventsOf(runtime).filter(({ thread }) => threads[thread].process === of.process);
    const counts = new Map<string, number>();
    for (const { kind, count } of events) addTo(counts, kind.type, count);
    return {
      ...of,
      collections: sumSpans(events, "gc"),
      pauses: sumSpans(events, "pause"),
      compilations: sumSpans(events, "compile"),
      counts: [...counts],
    };
  });
  return runtime;
}
