import { useMemo, useState } from "preact/hooks";
import { zoomToShow } from "../graph/navigation";
import type { Call } from "../profile/call-tree";
import type { View } from "./view";

/** Where the user is in the tree: the zoom, the way back from it, and the selected call. */
export function useFocus({ tree, navigator: { address, change } }: View) {
  const zoom = useMemo(() => tree.follow(address.zoom), [tree, address.zoom]);
  // The zoom that each was made from. Those that the address or a link gave have none.
  const [origins] = useState(() => new WeakMap<number[], number[]>());
  const [chosen, select] = useState<Call | null>(null);
  const selected = chosen && (zoom.contains(chosen) || chosen.contains(zoom)) ? chosen : null;

  function zoomTo(call: Call, gesture?: string): void {
    if (call === zoom) return;
    const path = call.path();
    if (call.parent) origins.set(path, address.zoom);
    change({ zoom: path }, gesture);
  }

  function leave(path: number[]): void {
    change({ zoom: path });
    select(null);
  }

  return {
    zoom,
    selected,
    select,
    zoomTo,
    back: () => leave(origins.get(address.zoom) ?? []),
    reset: () => leave([]),
    reveal(call: Call, gesture?: string): void {
      zoomTo(zoomToShow(call, zoom), gesture);
      select(call);
    },
  };
}

export type Focus = ReturnType<typeof useFocus>;
