// biome-ignore-all lint/a11y/useSemanticElements: the rows of a <table> cannot scroll virtually.
// biome-ignore-all lint/a11y/useFocusableInteractive: the grid holds the focus for its rows.
// biome-ignore-all lint/a11y/useKeyWithClickEvents: the grid handles the keys for its rows.
import { useMemo, useState } from "preact/hooks";
import { type Neighbour, neighboursOf } from "../profile/method-detail";
import type { View } from "../state/view";
import { formatAmount, formatCost } from "../text/events";
import { usePalette } from "../ui/hooks";
import { MethodName, Swatch } from "../ui/method-name";
import { ShareBar } from "../ui/share-bar";
import { rowAfterKey, VirtualRows } from "../ui/virtual-rows";

interface Props {
  view: View;
  method: number;
  pick: (method: number) => void;
}

function List({ view, method, pick, label, rows }: Props & { label: string; rows: Neighbour[] }) {
  const { profile, weights } = view;
  const palette = usePalette();
  const [cursor, setCursor] = useState({ rows, index: -1 });
  const current = cursor.rows === rows ? cursor.index : -1;

  function onKeyDown(event: KeyboardEvent): void {
    const index = rowAfterKey(event.key, current, rows.length);
    if (index !== undefined) setCursor({ rows, index });
    else if (event.key === "Enter" && current >= 0) pick(rows[current][0]);
    else return;
    event.preventDefault();
  }

  return (
    <div class="methods" role="grid" aria-label={label} tabIndex={0} onKeyDown={onKeyDown}>
      <div role="row" class="row heading">
        <div role="columnheader" class="weight" title="As a share of the method's total">
          Of its total
        </div>
        <div role="columnheader" class="method">
          {label}
        </div>
      </div>
      {rows.length === 0 && <p class="muted">None was sampled.</p>}
      <VirtualRows items={rows} current={current}>
        {([other, samples], index) => (
          <div
            key={other}
            role="row"
            class="row"
            aria-selected={index === current}
            onClick={() => pick(other)}
          >
            <div role="gridcell" class="weight" title={formatAmount(profile.event, samples)}>
              <span class="muted">{formatCost(profile, samples)}</span>
              <ShareBar part={samples} whole={weights.total[method]} />
            </div>
            <div role="gridcell" class="method" title={profile.methods.name[other]}>
              <Swatch palette={palette} kind={profile.methods.kind[other]} />
              <MethodName methods={profile.methods} method={other} />
            </div>
          </div>
        )}
      </VirtualRows>
    </div>
  );
}

/** Who calls a method and what it calls, over all of its calls. A click walks to either. */
export function Neighbours(props: Props) {
  const {
    view: { profile, nodeSelf },
    method,
  } = props;
  const { callers, callees } = useMemo(
    () => neighboursOf(profile, nodeSelf, method),
    [profile, nodeSelf, method],
  );
  return (
    <div class="neighbours">
      <List {...props} label="Callers" rows={callers} />
      <List {...props} label="Callees" rows={callees} />
    </div>
  );
}
