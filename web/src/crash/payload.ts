// As `report --json` has them: docs/crashes.md says what each member means.
import type { Kind } from "../profile/payload";

/** A row of a stack whose recursion is folded. */
export interface StackRow {
  depth: number;
  name: string;
  kind: keyof typeof Kind;
  file: string;
  line: number;
  module: string;
  /** Unless 0, this many rows, which end with this one, are on the stack `times` in a row. */
  cycle: number;
  times: number;
}

interface Moment {
  offset_ns: number;
}

export interface Who {
  pid: number;
  tid: number;
  thread: string;
}

export interface Library {
  path: string;
  build_id: string;
  start: string;
  end: string;
  in_stack: boolean;
}

export interface ThreadGroup {
  threads: Who[];
  state: string;
  system_call: string;
  frames: StackRow[];
}

export interface Running {
  name: string;
  caller: string;
  samples: number;
}

export interface Thrown extends Moment {
  name: string;
  count: number;
  message: string;
}

export interface Collected extends Moment {
  collected: string;
  cause: string;
  pause_ns: number | null;
  heap_after: number | null;
}

export interface Crash extends Moment, Who {
  name: string;
  claim: string;
  message: string;
  evidence: string;
  exit_code: number | null;
  error_file: string;
  printed: string;
  ended_by: string;
  core_dumped: boolean;
  signal_name: string;
  code: string;
  address: string;
  pc: string;
  registers: Record<string, string>;
  instruction: { bytes: string; text: string };
  libraries: Library[];
  frames: StackRow[];
  other_threads: ThreadGroup[];
  /** A list is null if its event was not recorded. */
  last_seconds: {
    duration_ns: number;
    samples: number;
    methods: Running[] | null;
    exceptions: Thrown[] | null;
    collections: Collected[] | null;
  };
  memory: (Moment & { rss_bytes: number; cgroup_bytes: number | null })[];
  memory_limit_bytes: number | null;
}

export interface LiveSite {
  type: string;
  place: string;
  live_bytes: number;
  stack: string[];
}

export interface Exhaustion extends Moment, Who {
  claim: string;
  message: string;
  count: number;
  frames: StackRow[];
  sites: LiveSite[];
  sites_missing: string;
}

export interface Postmortem {
  crashes: Crash[];
  out_of_memory: Exhaustion[];
  saves: { claim: string }[];
}
