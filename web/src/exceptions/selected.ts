import { addTo, eachSampled, type Selection, samplesByTag, select } from "../profile/narrow";
import type { Payload } from "../profile/payload";
import { profileOf } from "../profile/profile";
import type { Commonest, Throws } from "./payload";

function rank(counts: Map<string, number>): Commonest {
  return { distinct: counts.size, texts: [...counts].sort((a, b) => b[1] - a[1]) };
}

export function selectThrows(payload: Payload, throws: Throws, selection: Selection): Throws {
  const whole = profileOf(payload, "exceptions");
  if (!whole) return throws;
  const profile = select(whole, selection);
  const { cells, nodes, methods } = profile;
  const types = new Map<string, number>();
  let samples = 0;
  eachSampled(profile, (cell) => {
    addTo(types, methods.name[nodes.method[cells.node[cell]]], cells.samples[cell]);
    samples++;
  });
  const rows = throws.sites.map((site) => ({
    site,
    count: 0,
    messages: new Map<string, number>(),
    catchers: new Map<string, number>(),
  }));
  for (const [tag, count] of samplesByTag(profile)) {
    const [index, message, catcher] = throws.tags[tag];
    const row = rows[index];
    if (!row) continue;
    row.count += count;
    for (const [key, text] of [
      ["messages", message],
      ["catchers", catcher],
    ] as const) {
      const listed = row.site[key].texts[text];
      if (listed) addTo(row[key], listed[0], count);
    }
  }
  const sites = rows
    .filter(({ count }) => count > 0)
    .map(({ site, count, messages, catchers }) => ({
      ...site,
      count,
      messages: rank(messages),
      catchers: rank(catchers),
    }))
    .sort((a, b) => b.count - a.count);
  return {
    ...throws,
    count: profile.samples,
    samples,
    types: rank(types),
    sites,
    siteCount: sites.length,
  };
}
