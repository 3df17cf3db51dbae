import { useMemo } from "preact/hooks";
import { Kind, type Source } from "../profile/payload";
import { PANES, type Pane } from "../state/address";
import type { Focus } from "../state/focus";
import type { Highlight } from "../state/highlight";
import type { View } from "../state/view";
import { formatShare } from "../text/format";
import { MethodName } from "../ui/method-name";
import { MethodTable } from "../ui/method-table";
import { Lines } from "./lines";
import { Neighbours } from "./neighbours";

interface Props {
  view: View;
  focus: Focus;
  highlight: Highlight;
  sources: Source[];
}

const WORDING: Record<Pane, [label: string, meaning: string]> = {
  methods: ["Methods", "Every method, over all of its calls"],
  calls: ["Callers and callees", "Of the selected or picked method (a)"],
  lines: ["Lines", "Of the selected or picked method, with its source (l)"],
};

function hottestCode({ weights: { self }, profile: { methods } }: View): number {
  const weightOf = (method: number) => (methods.kind[method] < Kind.marker ? self[method] : -1);
  return self.reduce((best, _, method) => (weightOf(method) > weightOf(best) ? method : best), 0);
}

/** The table of methods, or what is known of the one that the user is at. */
export function LowerPane({ view, focus, highlight, sources }: Props) {
  const { address, change } = view.navigator;
  const { weights, profile } = view;
  const hottest = useMemo(() => hottestCode(view), [weights]);
  const method =
    highlight.picked ??
    [focus.selected, focus.zoom].find((call) => call?.parent)?.method ??
    hottest;
  return (
    <>
      <nav class="family panes" aria-label="Below the graph">
        {PANES.map((pane) => (
          <button
            key={pane}
            type="button"
            title={WORDING[pane][1]}
            aria-pressed={pane === address.pane}
            onClick={() => change({ pane })}
          >
            {WORDING[pane][0]}
          </button>
        ))}
        {address.pane !== "methods" && (
          <p class="subject">
            <MethodName methods={profile.methods} method={method} />
            <span class="muted">
              total {formatShare(weights.total[method], weights.all)}, self{" "}
              {formatShare(weights.self[method], weights.all)}
            </span>
          </p>
        )}
      </nav>
      {address.pane === "methods" && <MethodTable view={view} highlight={highlight} />}
      {address.pane === "calls" && <Neighbours {...{ view, method }} pick={highlight.pick} />}
      {address.pane === "lines" && <Lines {...{ view, method, sources }} />}
    </>
  );
}
