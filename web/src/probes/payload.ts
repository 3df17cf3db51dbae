// What src/host/export/html_probes.cc writes. Times count from the recording's start.

/** As analysis::ProbeSummary. */
export interface Summary {
  method: string;
  probe: string;
  calls: number;
  errors: number;
  hits: number;
  unshown: number;
  p50Ns: number | null;
  p99Ns: number | null;
  maxNs: number | null;
  totalNs: number | null;
}

export interface Hit {
  /** Of its sample in the graph, which has its stack. */
  tag: number;
  timeNs: number;
  durationNs: number;
  thread: number;
  labels: number;
  method: string;
  /** A JSON object, with the members that docs/probes.md lists. It may be cut or damaged. */
  details: string;
}

export interface Probes {
  summaries: Summary[];
  hitCount: number;
  /** The slowest, or else the first, in time order. */
  hits: Hit[];
}
