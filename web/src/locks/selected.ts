import { addTo, eachSampled, type Selection, samplesByTag, select } from "../profile/narrow";
import type { Payload } from "../profile/payload";
import { type Profile, profileOf } from "../profile/profile";
import type { Locks } from "./payload";

const MOST_HOLDERS = 3;

type Sums = Map<number, number>;

/** As analysis::SurveyLocks does, by groups of locks. Holders are on other threads, so those stay. */
function holderShares(payload: Payload, locks: Locks, waiters: Profile, { range }: Selection) {
  const inRange = (profile: Profile | null) =>
    profile ? samplesByTag(select(profile, { range, threads: null, label: null })) : [];
  const [waited, held]: Sums[] = [new Map(), new Map()];
  const heldAt = new Map<number, Sums>();
  for (const [tag, ns] of inRange(waiters)) addTo(waited, locks.waiterTags[tag][1], ns);
  for (const [tag, ns] of inRange(profileOf(payload, "lock-holders"))) {
    const [site, group] = locks.holderTags[tag];
    addTo(held, group, ns);
    heldAt.set(group, (heldAt.get(group) ?? new Map()).set(site, ns));
  }
  return (waitsByGroup: Sums) => {
    const shares: Sums = new Map();
    for (const [group, ns] of waitsByGroup) {
      const share = ns / Math.max(waited.get(group) ?? ns, held.get(group) ?? 0);
      for (const [site, heldNs] of heldAt.get(group) ?? []) addTo(shares, site, share * heldNs);
    }
    return [...shares]
      .filter(([site]) => site < locks.holderSites.length)
      .sort((a, b) => b[1] - a[1])
      .slice(0, MOST_HOLDERS)
      .map(([site, ns]) => ({ ...locks.holderSites[site], waitNs: Math.round(ns) }));
  };
}

export function selectLocks(payload: Payload, locks: Locks, selection: Selection): Locks {
  const whole = profileOf(payload, "locks");
  if (!whole) return locks;
  const profile = select(whole, selection);
  const { tag, thread, samples, lengthNs } = profile.cells;
  const rows = locks.sites.map((site) => ({
    site: { ...site, waitNs: 0, waits: 0, samples: 0, longestNs: 0, unfinished: 0, locks: 0 },
    threads: new Set<number>(),
    byGroup: new Map() as Sums,
  }));
  eachSampled(profile, (cell) => {
    const [row, group, isUnfinished] = locks.waiterTags[tag[cell]];
    if (row >= rows.length) return;
    const { site, threads, byGroup } = rows[row];
    site.waitNs += samples[cell];
    threads.add(thread[cell]);
    addTo(byGroup, group, samples[cell]);
    // Sums by slice do not tell the waits apart.
    if (whole.sliceNs > 0) return;
    const [ns, weight] = [lengthNs?.[cell] ?? 0, whole.cells.samples[cell]];
    site.waits += ns > 0 ? Math.max(1, weight / ns) : 1;
    site.samples++;
    site.longestNs = Math.max(site.longestNs, (ns * samples[cell]) / weight);
    site.unfinished += isUnfinished;
  });
  const holdersOf = holderShares(payload, locks, whole, selection);
  const sites = rows
    .filter(({ site }) => site.waitNs > 0)
    .map(({ site, threads, byGroup }) => ({
      ...site,
      waits: Math.round(site.waits),
      threads: threads.size,
      holders: holdersOf(byGroup),
    }))
    .sort((a, b) => b.waitNs - a.waitNs);
  return { ...locks, waitNs: profile.samples, sites, siteCount: sites.length };
}
