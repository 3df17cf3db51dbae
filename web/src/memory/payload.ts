// What src/host/export/html_memory.cc writes, from analysis::Memory. Times count from the start of
// the recording.

export type Trend = "none" | "unclear" | "steady" | "start-up" | "burst" | "capped" | "growing";

export interface Step {
  name: string;
  repeats: number;
}

export interface Path {
  /** The root first. */
  steps: Step[];
  bytes: number;
}

/** A type, and the line of the program that has it allocated. */
export interface Site {
  process: number;
  type: string;
  /** Empty where no managed code is on the stack. */
  method: string;
  file: string;
  line: number;
  /** The library's method that `method` calls; empty if it allocates by itself. */
  via: string;
  /** The frames of its heaviest stack, from the one that allocates up to `method`. */
  callers: string[];
  trend: Trend;
  allocatedBytes: number;
  liveBytes: number;
  liveObjects: number;
  liveSamples: number;
  promotedBytes: number;
  /** This and `survived` are medians. */
  ageNs: number;
  survived: number;
  leakedBytes: number;
  growthPerSecond: number;
  grewUntilNs: number;
  /** It grew like a leak, until the walk found all of it dead. */
  releasedBytes: number;
  /** The heaviest of `pathCount`, if it leaks. */
  paths: Path[];
  pathCount: number;
}

/** An index into `Memory.sites`. In the graphs, its samples have one more than that as their tag. */
export type SiteId = number;

export interface Leak {
  /** The largest first. */
  sites: SiteId[];
  bytes: number;
}

/** Each list of bytes has a value for each time. */
export interface Timeline {
  timesNs: number[];
  /** The sites with the highest peaks. */
  layers: { site: SiteId; bytes: number[] }[];
  /** Of all sites. */
  liveBytes: number[];
  /** As the runtime counts them; 0 where that is not known. */
  heapBytes: number[];
}

export interface TypeCount {
  type: string;
  objects: number;
  bytes: number;
}

export interface Walk {
  process: number;
  pauseNs: number;
  /** Unless it is empty, why there is no census and no path. */
  problem: string;
  objects: number;
  bytes: number;
  census: TypeCount[];
}

/** The figures of one collection, or their sums. */
export interface Collected {
  generation: number;
  durationNs: number;
  survivedBytes: number;
  movedBytes: number;
}

export interface Memory {
  /** Those that are referred to. */
  sites: Site[];
  /** In rank order. */
  leaks: Leak[];
  smallestLeak: number;
  knowsLive: boolean;
  hasPaths: boolean;
  timeline: Timeline;
  liveBytes: number;
  /** The largest of `liveSiteCount`. */
  liveSites: SiteId[];
  liveSiteCount: number;
  releasedSites: SiteId[];
  collectionCount: number;
  walks: Walk[];
  /** This and the rest are empty without --gc-detail. */
  generations: (Collected & { collections: number })[];
  /** The latest. */
  collections: (Collected & { timeNs: number })[];
  promotedSites: SiteId[];
}
