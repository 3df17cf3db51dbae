// What src/host/export/html_waits.cc writes of analysis::Wall.

import type { CallSite } from "../profile/payload";
import { STATES } from "../timeline/payload";

export interface WallSite extends CallSite {
  /** Its index among the sites of the whole recording. */
  row: number;
  /** A `Track`. */
  state: number;
  /** The commonest; it may be empty. */
  systemCall: string;
  totalNs: number;
  threads: number;
}

/** Idle time is only in `idleNs`. */
export interface Wall {
  totalNs: number;
  idleNs: number;
  /** By `Track`. */
  byState: number[];
  siteCount: number;
  /** The heaviest. */
  sites: WallSite[];
}

/** The tag in the graph of the site with the index `row`. */
export const tagOf = (row: number, { state }: WallSite) => row * STATES.length + state;

export const stateOf = (tag: number) => tag % STATES.length;
