import type { Process, Thread } from "../profile/payload";

/** Indexed by `Kind`. */
export const KIND_LABELS = ["Managed", "Native", "Runtime", "Kernel", "Marker", "Type", "Process"];

export const KIND_MEANINGS = [
  "Java, C# and the other languages that the runtime executes",
  "Native libraries",
  "The runtime's own code: compilers, garbage collector and stubs",
  "Time in the kernel",
  "Not code: names in brackets stand for what could not be seen",
  "The type that was allocated or thrown, below the method that did so",
  "One of the recorded processes",
];

const MARKER_MEANINGS: [string, string][] = [
  ["[truncated]", "The stack had more frames than are kept; those nearest its root are missing."],
  ["[broken: ", "The walk failed before it reached the root of the thread."],
  ["[unknown]", "Code in no known file or method."],
  ["[other code]", "Stacks without any of the program's own code."],
  ["[dropped]", "Samples that were taken and then lost."],
  ["[unsampled]", "CPU time that no sample could see, as in very short-lived threads."],
];

export function markerMeaning(name: string): string | undefined {
  return MARKER_MEANINGS.find(([prefix]) => name.startsWith(prefix))?.[1];
}

const RUNTIME_NAMES = new Map([
  ["hotspot", "HotSpot"],
  ["coreclr", ".NET"],
]);

export function threadName({ name }: Thread): string {
  return name || "(no name)";
}

export function runtimeLabel({ runtime, runtimeVersion }: Process): string {
  return `${RUNTIME_NAMES.get(runtime) ?? runtime} ${runtimeVersion}`.trim();
}

/** As recording::kImportedTrigger. */
export const IMPORTED = "imported";

/** Empty for a file that another tool recorded. */
export const triggerOf = ({ trigger }: Process) => (trigger === IMPORTED ? "" : trigger);
