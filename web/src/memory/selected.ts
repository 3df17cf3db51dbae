import { holds, type Selection, samplesByTag, select } from "../profile/narrow";
import type { EventName, Payload } from "../profile/payload";
import { profileOf } from "../profile/profile";
import type { Memory } from "./payload";

/** The sites' live and allocated bytes are of the objects that were allocated in the selection. */
export function selectMemory(payload: Payload, memory: Memory, selection: Selection): Memory {
  const bytesOf = (event: EventName) => {
    const whole = profileOf(payload, event);
    return whole ? samplesByTag(select(whole, selection)) : new Map<number, number>();
  };
  const [live, allocated] = [bytesOf("live"), bytesOf("alloc")];
  const sites = memory.sites.map((site, id) => {
    const liveBytes = live.get(id + 1) ?? 0;
    const share = liveBytes / Math.max(1, site.liveBytes);
    return {
      ...site,
      liveBytes,
      liveObjects: Math.ceil(site.liveObjects * share),
      liveSamples: Math.round(site.liveSamples * share),
      allocatedBytes: allocated.get(id + 1) ?? 0,
    };
  });
  const liveSites = memory.liveSites
    .filter((id) => sites[id].liveBytes > 0)
    .sort((a, b) => sites[b].liveBytes - sites[a].liveBytes);
  return {
    ...memory,
    sites,
    liveSites,
    liveSiteCount: liveSites.length,
    liveBytes: [...live.values()].reduce((sum, bytes) => sum + bytes, 0),
    collections: memory.collections.filter(({ timeNs }) =>
      holds({ ...selection, threads: null }, timeNs, 0),
    ),
  };
}
