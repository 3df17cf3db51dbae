// What src/host/export/html_waits.cc writes of analysis::Locks.

import type { CallSite, Where } from "../profile/payload";

export interface Waits {
  type: string;
  waitNs: number;
  /** An estimate, unless it equals `samples`. */
  waits: number;
  samples: number;
  longestNs: number;
  /** Still open at the end. */
  unfinished: number;
  threads: number;
  locks: number;
}

export interface WaiterSite extends Waits, CallSite {
  /** Its index among the sites of the whole recording. */
  row: number;
  /** Where the holders of its locks were, heaviest first. */
  holders: (CallSite & { waitNs: number })[];
}

/** A thread that waits for a lock which the next one holds. */
export interface Link {
  thread: number;
  type: string;
  /** The call that waits, and some of its managed callers. */
  stack: Where[];
}

export interface Locks {
  waitNs: number;
  waits: number;
  samples: number;
  siteCount: number;
  /** The heaviest. */
  sites: WaiterSite[];
  deadlockCount: number;
  deadlocks: Link[][];
  /** The heaviest. */
  holderSites: CallSite[];
  /** What each tag of the two graphs stands for. A group is the locks that the same rows waited for. */
  waiterTags: [row: number, group: number, isUnfinished: number][];
  holderTags: [site: number, group: number][];
}
