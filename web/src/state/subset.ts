import type { EventName, Payload } from "../profile/payload";
import { TRACK_WORDING } from "../timeline/wording";
import { labelRow } from "../ui/site";
import { tagOf } from "../wall/payload";

/** The samples of one row of a table. */
export interface Subset {
  label: string;
  has: (tag: number) => boolean;
}

/** Null if the event's table has no such row. */
export function subsetOf(
  { wall, locks, throws }: Payload,
  event: EventName,
  row: number,
): Subset | null {
  if (event === "wall" && wall?.sites[row]) {
    const site = wall.sites[row];
    return {
      label: labelRow(TRACK_WORDING[site.state][0], site),
      has: (tag) => tag === tagOf(row, site),
    };
  }
  if (event === "exceptions" && throws?.sites[row]) {
    const site = throws.sites[row];
    return { label: labelRow(site.type, site), has: (tag) => throws.tags[tag][0] === row };
  }
  if (!locks?.sites[row]) return null;
  const { waiterTags, holderTags, sites } = locks;
  const label = labelRow(sites[row].type, sites[row]);
  if (event === "locks") return { label, has: (tag) => waiterTags[tag][0] === row };
  if (event !== "lock-holders") return null;
  const groups = new Set(waiterTags.filter(([of]) => of === row).map(([, group]) => group));
  return { label: `Holders of ${label}`, has: (tag) => groups.has(holderTags[tag][1]) };
}
