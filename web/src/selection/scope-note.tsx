import type { ComponentChildren } from "preact";
import { isPartial, type Selection } from "../profile/narrow";

/** While a part is selected, it says which figures cannot follow that. */
export function ScopeNote(props: { selection: Selection; children: ComponentChildren }) {
  return isPartial(props.selection) ? <p class="scope-note">{props.children}</p> : null;
}

/** For a table that has only the heaviest rows of the whole recording. */
export function RowsLeftOut({
  selection,
  whole,
}: {
  selection: Selection;
  whole: { sites: unknown[]; siteCount: number };
}) {
  if (whole.sites.length === whole.siteCount) return null;
  return (
    <ScopeNote selection={selection}>
      Only the {whole.sites.length} heaviest sites of the whole recording can have a row. The graph
      has all.
    </ScopeNote>
  );
}

export function NothingSelected() {
  return <p class="nothing-selected">Nothing of this is in the selected time and threads.</p>;
}
