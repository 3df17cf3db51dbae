import { threadName } from "../text/labels";
import type { Payload } from "./payload";
import type { ThreadChoice } from "./weights";

/** A row of the thread filter: one thread, or a process with its threads. */
export interface ThreadEntry {
  isProcess: boolean;
  name: string;
  /** Empty for a process, and for time that belongs to no one thread. */
  tid: string;
  threads: number[];
  samples: number;
}

function busiestFirst(a: ThreadEntry, b: ThreadEntry): number {
  return b.samples - a.samples;
}

/** The threads that have samples and match `text`, under their processes if there are several. */
export function listThreads(payload: Payload, samples: Float64Array, text: string): ThreadEntry[] {
  const { processes } = payload.recording;
  const isGrouped = processes.length > 1;

  const groups = processes.map(({ label }) => ({ label, members: [] as ThreadEntry[] }));
  payload.threads.forEach((thread, index) => {
    const { label, members } = groups[thread.process];
    const name = threadName(thread);
    const tid = thread.tid === 0 ? "" : String(thread.tid);
    const known = `${name} ${tid} ${isGrouped ? label : ""}`.toLowerCase();
    if (samples[index] === 0 || !known.includes(text.toLowerCase())) return;
    members.push({ isProcess: false, name, tid, threads: [index], samples: samples[index] });
  });
  return groups
    .filter(({ members }) => members.length > 0)
    .map(({ label, members }) => ({
      isProcess: true,
      name: label,
      tid: "",
      threads: members.flatMap((member) => member.threads),
      samples: members.reduce((sum, member) => sum + member.samples, 0),
      members: members.sort(busiestFirst),
    }))
    .sort(busiestFirst)
    .flatMap((process) => (isGrouped ? [process, ...process.members] : process.members));
}

export function threadsOf(entries: ThreadEntry[]): number[] {
  return entries.flatMap((entry) => (entry.isProcess ? [] : entry.threads));
}

/**
 * Removes `threads` from the choice if all are in it, and else adds them. The recording has `count`
 * threads, of which the open view lists `all`.
 */
export function toggleThreads(
  choice: ThreadChoice,
  threads: number[],
  all: number[],
  count: number,
): ThreadChoice {
  const next = new Set(choice ?? Array(count).keys());
  const wereChosen = threads.every((thread) => next.has(thread));
  for (const thread of threads) {
    if (wereChosen) next.delete(thread);
    else next.add(thread);
  }
  return all.every((thread) => next.has(thread)) ? null : next;
}
