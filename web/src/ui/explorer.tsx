import { LowerPane } from "../method/lower-pane";
import { EVERYTHING } from "../profile/narrow";
import type { Payload } from "../profile/payload";
import type { Profile } from "../profile/profile";
import { useFocus } from "../state/focus";
import { useHighlight } from "../state/highlight";
import { useNarrowing } from "../state/narrowing";
import type { Navigator } from "../state/navigator";
import { shortcuts } from "../state/shortcuts";
import { useView } from "../state/view";
import { CallTreeTable } from "./call-tree-table";
import { FlameGraph } from "./flame-graph";
import { useShortcuts } from "./hooks";
import { NarrowingBar } from "./narrowing-bar";
import { NoThreads, Notice } from "./notice";
import { Split } from "./split";
import { Toolbar } from "./toolbar";
import { ZoomBar } from "./zoom-bar";

interface Props {
  payload: Payload;
  profile: Profile;
  navigator: Navigator;
}

export function Explorer({ payload, profile, navigator }: Props) {
  const { address, change } = navigator;
  const narrowing = useNarrowing(payload, profile, navigator);
  const view = useView(narrowing.profile, navigator);
  const focus = useFocus(view);
  const highlight = useHighlight(view, focus);
  useShortcuts(shortcuts(view, focus, highlight));

  const Graph = address.showsTree ? CallTreeTable : FlameGraph;
  return (
    <main class="explorer">
      <Toolbar view={view} highlight={highlight} />
      <NarrowingBar narrowing={narrowing} threads={view.threads} />
      {view.weights.all > 0 ? (
        <Split
          lower={<LowerPane {...{ view, focus, highlight }} sources={payload.sources} />}
          isTall={address.pane === "lines"}
        >
          <ZoomBar view={view} focus={focus} />
          {/* The painter holds on to the methods, and those differ. */}
          <Graph
            key={address.ownCode}
            view={view}
            focus={focus}
            matches={highlight.matches?.finder ?? null}
          />
        </Split>
      ) : view.threads?.size === 0 ? (
        <NoThreads showAll={() => change({ threads: null })} />
      ) : (
        <Notice title="No samples are in this selection">
          <button type="button" onClick={() => change({ ...EVERYTHING, row: null, states: null })}>
            Clear the selection
          </button>
        </Notice>
      )}
    </main>
  );
}
