import { eachSampled, type Selection, select } from "../profile/narrow";
import type { Payload } from "../profile/payload";
import { profileOf } from "../profile/profile";
import { STATES, Track } from "../timeline/payload";
import { stateOf, type Wall } from "./payload";

export function selectWall(payload: Payload, wall: Wall, selection: Selection): Wall {
  const whole = profileOf(payload, "wall");
  if (!whole) return wall;
  const profile = select(whole, selection);
  const { tag, thread, samples } = profile.cells;
  const byState = STATES.map(() => 0);
  const sums = wall.sites.map(() => ({ totalNs: 0, threads: new Set<number>() }));
  eachSampled(profile, (cell) => {
    const ns = samples[cell] * payload.recording.intervalNs;
    byState[stateOf(tag[cell])] += ns;
    const sum = stateOf(tag[cell]) !== Track.idle && sums[Math.floor(tag[cell] / STATES.length)];
    if (!sum) return;
    sum.totalNs += ns;
    sum.threads.add(thread[cell]);
  });
  const [idleNs] = byState.splice(Track.idle);
  const sites = wall.sites
    .map((site, row) => ({ ...site, totalNs: sums[row].totalNs, threads: sums[row].threads.size }))
    .filter(({ totalNs }) => totalNs > 0)
    .sort((a, b) => b.totalNs - a.totalNs);
  const totalNs = byState.reduce((sum, ns) => sum + ns, 0);
  return { totalNs, idleNs, byState, sites, siteCount: sites.length };
}
