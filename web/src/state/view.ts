import { useMemo } from "preact/hooks";
import { CallTree } from "../profile/call-tree";
import type { Profile } from "../profile/profile";
import { skipStartupFrames } from "../profile/startup";
import { selfByNode, weighMethods } from "../profile/weights";
import type { Navigator } from "./navigator";

/** Which samples are shown, and as what tree. */
export function useView(profile: Profile, navigator: Navigator) {
  const { address, change } = navigator;
  const { threads, inverted, showsStartup } = address;
  const nodeSelf = useMemo(() => selfByNode(profile, threads), [profile, threads]);
  const weights = useMemo(() => weighMethods(profile, nodeSelf), [profile, nodeSelf]);
  const parent = useMemo(
    () => (showsStartup ? profile.nodes.parent : skipStartupFrames(profile)),
    [profile.nodes, showsStartup],
  );
  const tree = useMemo(
    () => new CallTree(profile, parent, nodeSelf, inverted),
    [profile, parent, nodeSelf, inverted],
  );
  return {
    profile,
    navigator,
    threads,
    inverted,
    // A zoom means nothing in a tree of another shape.
    setInverted: (next: boolean) => next !== inverted && change({ inverted: next, zoom: [] }),
    showsStartup,
    setShowsStartup: (next: boolean, gesture?: string) =>
      change({ showsStartup: next, zoom: [] }, gesture),
    toggleOwnCode: () => change({ ownCode: !address.ownCode, zoom: [] }),
    nodeSelf,
    parent,
    weights,
    tree,
  };
}

export type View = ReturnType<typeof useView>;
