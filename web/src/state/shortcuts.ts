import { EVERYTHING } from "../profile/narrow";
import type { Pane } from "./address";
import type { Focus } from "./focus";
import type { Highlight } from "./highlight";
import type { View } from "./view";

/** Undoes one thing at a time. */
function retreat({ navigator }: View, focus: Focus, highlight: Highlight): void {
  if (highlight.picked !== null) highlight.pick(null);
  else if (focus.zoom.parent || (focus.selected && !highlight.query.text)) focus.reset();
  else if (highlight.query.text) highlight.search({ ...highlight.query, text: "" });
  else navigator.change(EVERYTHING);
}

function copySelectedName({ profile }: View, { selected }: Focus): void {
  // Where the browser refuses, the name can still be selected in the bar above the graph.
  if (selected?.parent) {
    navigator.clipboard?.writeText(profile.methods.name[selected.method]).catch(() => {});
  }
}

/** What each key does anywhere on the page, outside a text field. */
export function shortcuts(view: View, focus: Focus, highlight: Highlight) {
  const element = (id: string) => document.getElementById(id);
  const { address, change } = view.navigator;
  const togglePane = (pane: Pane) => () =>
    change({ pane: address.pane === pane ? "methods" : pane });
  return new Map<string, () => void>([
    ["/", () => element("search")?.focus()],
    ["n", () => highlight.step(1)],
    ["N", () => highlight.step(-1)],
    ["i", () => view.setInverted(!view.inverted)],
    ["s", () => view.setShowsStartup(!view.showsStartup)],
    ["m", view.toggleOwnCode],
    ["v", () => change({ showsTree: !address.showsTree })],
    ["a", togglePane("calls")],
    ["l", togglePane("lines")],
    ["c", () => copySelectedName(view, focus)],
    ["?", () => element("help")?.click()],
    ["ArrowDown", () => element("graph")?.focus()],
    ["Backspace", focus.back],
    ["Escape", () => retreat(view, focus, highlight)],
  ]);
}
