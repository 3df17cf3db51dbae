import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { MatchFinder } from "../profile/match-finder";
import { countMatchedSamples, maskOfOne, matchNames, type Query } from "../profile/search";
import type { Focus } from "./focus";
import { SEQUEL } from "./navigator";
import type { View } from "./view";

function useMatches({ profile, tree, nodeSelf }: View, mask: Uint8Array | null) {
  return useMemo(() => {
    if (!mask) return null;
    const finder = new MatchFinder(tree, mask);
    const samples = countMatchedSamples(profile.nodes, nodeSelf, mask);
    const shown = tree.children(tree.root).reduce((sum, top) => sum + finder.samplesAhead(top), 0);
    return { finder, samples, someAreHidden: shown < samples };
  }, [profile, tree, nodeSelf, mask]);
}

/** What the graph highlights: the method picked in the table, or else what the search matches. */
export function useHighlight(view: View, focus: Focus) {
  const names = view.profile.methods.name;
  const { address, change, isRestored } = view.navigator;
  const query = useMemo(
    () => ({ text: address.search, isRegex: address.isRegex }),
    [address.search, address.isRegex],
  );
  const picked = useMemo(() => {
    const method = address.method === null ? -1 : names.indexOf(address.method);
    return method < 0 ? null : method;
  }, [names, address.method]);
  const [visited, setVisited] = useState<{ finder: MatchFinder; index: number } | null>(null);

  const outcome = useMemo(() => matchNames(names, query), [names, query]);
  const searchMask = outcome instanceof Error ? null : outcome;
  const mask = useMemo(
    () => (picked === null ? searchMask : maskOfOne(names.length, picked)),
    [names, picked, searchMask],
  );
  const matches = useMatches(view, mask);
  const index = visited && visited.finder === matches?.finder ? visited.index : -1;

  /** Past the last match comes the first. */
  function step(by: 1 | -1, gesture = "step"): void {
    if (!matches) return;
    const { finder } = matches;
    const wanted = Math.max(0, index + by);
    const next = finder.at(wanted) ? wanted : 0;
    const call = finder.at(next);
    if (!call) return;
    setVisited({ finder, index: next });
    focus.reveal(call, gesture);
  }

  // A picked method is brought into view, and again whenever the tree changes under it, unless the
  // address says where to be.
  useLayoutEffect(() => {
    if (picked === null || (isRestored && address.zoom.length > 0)) return;
    if (matches?.someAreHidden && !matches.finder.at(0)) view.setShowsStartup(true, SEQUEL);
    else step(1, SEQUEL);
  }, [matches]);

  return {
    query,
    error: outcome instanceof Error ? outcome.message : null,
    searchMask,
    picked,
    matches,
    index,
    step,
    search: ({ text, isRegex }: Query) => change({ search: text, isRegex, method: null }, "search"),
    pick(method: number | null, gesture?: string): void {
      if (method !== null && method === picked) step(1);
      else change({ method: method === null ? null : names[method] }, gesture);
    },
  };
}

export type Highlight = ReturnType<typeof useHighlight>;
