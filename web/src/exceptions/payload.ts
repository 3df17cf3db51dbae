// What src/host/export/html_waits.cc writes of analysis::Throws.

import type { CallSite } from "../profile/payload";

/** The commonest of `distinct` texts. */
export interface Commonest {
  distinct: number;
  texts: [text: string, count: number][];
}

export interface ThrowSite extends CallSite {
  /** Its index among the sites of the whole recording. */
  row: number;
  type: string;
  count: number;
  messages: Commonest;
  catchers: Commonest;
}

export interface Throws {
  count: number;
  /** If they are fewer than `count`, the counts of sites are estimates. */
  samples: number;
  types: Commonest;
  siteCount: number;
  /** The commonest. */
  sites: ThrowSite[];
  /** What each tag of the graph stands for. An index may be past the end of its list. */
  tags: [row: number, message: number, catcher: number][];
}
