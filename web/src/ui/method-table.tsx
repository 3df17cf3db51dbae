// biome-ignore-all lint/a11y/useSemanticElements: the rows of a <table> cannot scroll virtually.
// biome-ignore-all lint/a11y/useFocusableInteractive: the grid holds the focus for its rows.
// biome-ignore-all lint/a11y/useKeyWithClickEvents: the grid handles the keys for its rows.

import { useMemo, useState } from "preact/hooks";
import type { Palette } from "../graph/palette";
import { type Listing, listMethods } from "../profile/method-list";
import type { Highlight } from "../state/highlight";
import type { View } from "../state/view";
import { formatAmount, formatCost } from "../text/events";
import { baseName } from "../text/format";
import { usePalette } from "./hooks";
import { MethodHeading } from "./method-heading";
import { MethodName, Swatch } from "./method-name";
import { ShareBar } from "./share-bar";
import { rowAfterKey, VirtualRows } from "./virtual-rows";

interface Props {
  view: View;
  highlight: Highlight;
}

export function WeightCell({ view, samples }: { view: View; samples: number }) {
  return (
    <div role="gridcell" class="weight" title={formatAmount(view.profile.event, samples)}>
      <span class="muted">{formatCost(view.profile, samples)}</span>
      <ShareBar part={samples} whole={view.weights.all} />
    </div>
  );
}

function MethodRow({
  view,
  highlight,
  method,
  palette,
}: Props & { method: number; palette: Palette }) {
  const { methods } = view.profile;
  const files = methods.origins[methods.origin[method]];
  return (
    <div
      role="row"
      class="row"
      aria-selected={highlight.picked === method}
      onClick={() => highlight.pick(method)}
    >
      <WeightCell view={view} samples={view.weights.self[method]} />
      <WeightCell view={view} samples={view.weights.total[method]} />
      <div role="gridcell" class="method" title={methods.name[method]}>
        <Swatch palette={palette} kind={methods.kind[method]} />
        <MethodName methods={methods} method={method} />
      </div>
      <div role="gridcell" class="file name muted" title={files.join("\n")}>
        {files.map(baseName).join(", ")}
      </div>
    </div>
  );
}

export function MethodTable({ view, highlight }: Props) {
  const palette = usePalette();
  const [listing, setListing] = useState<Listing>({ kind: null, column: "self", descending: true });
  const listed = useMemo(
    () => listMethods(view.profile.methods, view.weights, highlight.searchMask, listing),
    [view.profile, view.weights, highlight.searchMask, listing],
  );
  const current = highlight.picked === null ? -1 : listed.indexOf(highlight.picked);

  function onKeyDown(event: KeyboardEvent): void {
    const isEnter = event.key === "Enter";
    const next = isEnter
      ? rowAfterKey("ArrowDown", current - 1, listed.length)
      : rowAfterKey(event.key, current, listed.length);
    if (next === undefined || (event.target as Element).closest(".heading")) return;
    event.preventDefault();
    if (next !== current || isEnter) highlight.pick(listed[next], "pick");
  }

  return (
    <div class="methods" role="grid" aria-label="Methods" tabIndex={0} onKeyDown={onKeyDown}>
      <MethodHeading
        event={view.profile.event}
        listing={listing}
        setListing={setListing}
        count={listed.length}
      />
      {listed.length === 0 && <p class="muted">No method matches.</p>}
      <VirtualRows items={listed} current={current}>
        {(method) => <MethodRow key={method} {...{ view, highlight, method, palette }} />}
      </VirtualRows>
    </div>
  );
}
