import { CallTree } from "../../src/profile/call-tree";
import { type EventData, Kind, type Recording } from "../../src/profile/payload";
import { decodeProfile, type Profile } from "../../src/profile/profile";
import { selfByNode } from "../../src/profile/weights";

/** The stack is root first. In a name, "~" starts a native one and "@1" ends an interpreted one. */
export type Sample = [stack: string[], weight: number, thread?: number];

export const methodOf = (frame: string) => frame.split("@")[0];

function kindOf(name: string): number {
  if (name.startsWith("[")) return Kind.marker;
  if (name.endsWith("[]")) return Kind.type;
  if (name.startsWith("pid")) return Kind.process;
  return name.startsWith("~") ? Kind.native : Kind.managed;
}

export function toBase64(numbers: number[]): string {
  const bytes: number[] = [];
  for (let number of numbers) {
    for (; number >= 128; number = Math.floor(number / 128)) bytes.push((number % 128) + 128);
    bytes.push(number);
  }
  return Buffer.from(bytes).toString("base64");
}

function encodeStacks(samples: Sample[], frames: string[]): EventData["stacks"] {
  const key = ([stack]: Sample) => stack.join("\0");
  const numbers: number[] = [];
  const cells: number[] = [];
  let previous: string[] = [];
  let nodeCount = 0;
  for (const [stack, weight, thread] of [...samples].sort((a, b) => (key(a) < key(b) ? -1 : 1))) {
    let shared = 0;
    while (shared < stack.length && stack[shared] === previous[shared]) shared++;
    const added = stack.slice(shared).map((frame) => frames.indexOf(frame));
    numbers.push(shared, added.length, ...added);
    cells.push(0, cells.length / 4, thread ?? 0, weight);
    nodeCount += added.length;
    previous = stack;
  }
  return {
    nodeCount,
    cellCount: samples.length,
    timing: "moments",
    tickNs: 1,
    hasTags: false,
    hasLabels: false,
    tree: toBase64(numbers),
    cells: toBase64(cells),
  };
}

export function profileOf(samples: Sample[]): Profile {
  const frames = [...new Set(samples.flatMap(([stack]) => stack))];
  const name = [...new Set(frames.map(methodOf))];
  return decodeProfile(
    { recording: {} as Recording, threads: [], labels: [], timeline: null },
    {
      ...({} as EventData),
      methods: {
        name,
        kind: name.map(kindOf),
        isOwn: name.map((each) => Number("abc".includes(each))),
        origin: name.map(() => 0),
        origins: [[]],
      },
      frames: {
        method: frames.map((frame) => name.indexOf(methodOf(frame))),
        form: frames.map((frame) => Number(frame.split("@")[1] ?? 0)),
        tier: frames.map(() => 0),
        line: frames.map((frame) => Number(frame.split("@")[1] ?? 0)),
        file: frames.map(() => 0),
        files: [{ path: "", source: null }],
      },
      stacks: encodeStacks(samples, frames),
    },
  );
}

export function treeOf(profile: Profile, inverted = false, parent = profile.nodes.parent) {
  return new CallTree(profile, parent, selfByNode(profile, null), inverted);
}

/** The total of every call, by its path. */
export function flatten(tree: CallTree): Map<string, number> {
  const totals = new Map<string, number>();
  const pending = [...tree.children(tree.root)];
  for (let call = pending.pop(); call; call = pending.pop()) {
    const path = call.ancestry().slice(1);
    totals.set(path.map(({ method }) => tree.profile.methods.name[method]).join(";"), call.total);
    pending.push(...tree.children(call));
  }
  return totals;
}

/** Few names, so that stacks recurse and share prefixes. The same seed gives the same samples. */
export function randomSamples(seed: number): Sample[] {
  let state = seed;
  const below = (limit: number) => {
    state = (state * 48271) % 2147483647;
    return state % limit;
  };
  const frame = () => `${"abcde"[below(5)]}@${below(3)}`;
  const sample = (): Sample => [
    Array.from({ length: 1 + below(7) }, frame),
    1 + below(300),
    below(3),
  ];
  return Array.from({ length: 1 + below(60) }, sample);
}

export const SEEDS = Array.from({ length: 50 }, (_, index) => 1000 + index);

export function weigh(samples: Sample[], counts: (methods: string[]) => boolean): number {
  return samples.reduce(
    (sum, [stack, weight]) => sum + (counts(stack.map(methodOf)) ? weight : 0),
    0,
  );
}
