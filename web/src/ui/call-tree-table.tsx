// biome-ignore-all lint/a11y/useSemanticElements: the rows of a <table> cannot scroll virtually.
// biome-ignore-all lint/a11y/useFocusableInteractive: the grid holds the focus for its rows.
// biome-ignore-all lint/a11y/useKeyWithClickEvents: the grid handles the keys for its rows.
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Call, CallTree } from "../profile/call-tree";
import type { MatchFinder } from "../profile/match-finder";
import type { Focus } from "../state/focus";
import type { View } from "../state/view";
import { WORDING } from "../text/events";
import { usePalette } from "./hooks";
import { MethodName, Swatch } from "./method-name";
import { WeightCell } from "./method-table";
import { rowAfterKey, VirtualRows } from "./virtual-rows";

interface Props {
  view: View;
  focus: Focus;
  matches: MatchFinder | null;
}

/** A call with this share of the tree is open until it is closed. */
const OPEN_SHARE = 0.25;
const INDENT_PX = 14;
/** Past this depth, the rows in view are moved left. */
const MOST_LEVELS = 30;

/** The calls that were opened or closed. It is kept by method, so it outlasts a new selection. */
interface Fold {
  isOpen?: boolean;
  below: Map<number, Fold>;
}

function foldOf(root: Fold, call: Call): Fold {
  return call.path().reduce((fold, method) => {
    const next = fold.below.get(method) ?? { below: new Map() };
    fold.below.set(method, next);
    return next;
  }, root);
}

interface Row {
  call: Call;
  isOpen: boolean;
}

function listRows(tree: CallTree, zoom: Call, folds: Fold): Row[] {
  const rows: Row[] = [];
  const pending: [Call, Fold | undefined][] = [[zoom, foldOf(folds, zoom)]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [call, fold] = next;
    const isOpen = fold?.isOpen ?? call.total >= zoom.total * OPEN_SHARE;
    if (call.parent) rows.push({ call, isOpen });
    if (!isOpen) continue;
    for (const child of [...tree.children(call)].reverse())
      pending.push([child, fold?.below.get(child.method)]);
  }
  return rows;
}

/** The graph's tree as a table. It shares the graph's zoom and its selected call. */
export function CallTreeTable({ view, focus, matches }: Props) {
  const { tree, profile } = view;
  const { zoom, selected } = focus;
  const palette = usePalette();
  const ref = useRef<HTMLDivElement>(null);
  const folds = useMemo((): Fold => ({ below: new Map() }), [view.inverted, view.showsStartup]);
  const [edits, setEdits] = useState(0);
  const rows = useMemo(() => listRows(tree, zoom, folds), [tree, zoom, folds, edits]);
  const current = rows.findIndex(({ call }) => call === selected);

  function setOpen(call: Call, isOpen: boolean): void {
    foldOf(folds, call).isOpen = isOpen;
    setEdits((count) => count + 1);
  }

  // A match can be under a call that is closed.
  useLayoutEffect(() => {
    if (current >= 0 || !selected?.parent) return;
    for (const call of selected.parent.ancestry()) setOpen(call, true);
  }, [selected]);
  useLayoutEffect(() => {
    if (document.activeElement?.matches("body, [hidden], [hidden] *"))
      ref.current?.focus({ preventScroll: true });
  }, []);

  function onKeyDown(event: KeyboardEvent): void {
    if (event.altKey || event.metaKey) return;
    const next = rowAfterKey(event.key, current, rows.length);
    const { call, isOpen } = rows[Math.max(0, current)];
    const [first] = tree.children(call);
    if (next !== undefined) focus.select(rows[next].call);
    else if (event.key === "Enter") focus.zoomTo(call);
    else if (event.key === "ArrowRight" && !isOpen) setOpen(call, true);
    else if (event.key === "ArrowRight") focus.select(first ?? call);
    else if (event.key === "ArrowLeft" && isOpen && first) setOpen(call, false);
    else if (event.key === "ArrowLeft")
      focus.select(call !== zoom && call.parent?.parent ? call.parent : call);
    else return;
    event.preventDefault();
  }

  function renderRow({ call, isOpen }: Row, index: number, firstInView: number) {
    const hasChildren = tree.children(call).length > 0;
    const top = Math.max(
      rows[0].call.depth,
      (rows[firstInView] ?? rows[0]).call.depth - MOST_LEVELS,
    );
    return (
      <div
        key={index}
        role="row"
        class={matches?.mask[call.method] ? "row matched" : "row"}
        aria-level={call.depth}
        aria-expanded={hasChildren ? isOpen : undefined}
        aria-selected={call === selected}
        onClick={() => focus.select(call)}
        onDblClick={({ target }) => !(target as Element).closest("button") && focus.zoomTo(call)}
      >
        <WeightCell view={view} samples={call.total} />
        <WeightCell view={view} samples={tree.self(call)} />
        <div
          role="gridcell"
          class="method"
          title={profile.methods.name[call.method]}
          style={{ paddingLeft: `min(70%, ${Math.max(0, call.depth - top) * INDENT_PX}px)` }}
        >
          <button
            type="button"
            class="fold"
            tabIndex={-1}
            disabled={!hasChildren}
            aria-label={isOpen ? "Close" : "Open"}
            onClick={() => setOpen(call, !isOpen)}
          >
            {hasChildren && <i class={isOpen ? "chevron down" : "chevron right"} />}
          </button>
          <Swatch palette={palette} kind={profile.methods.kind[call.method]} />
          <MethodName methods={profile.methods} method={call.method} />
        </div>
      </div>
    );
  }

  return (
    <div
      id="graph"
      class="methods call-tree"
      ref={ref}
      role="treegrid"
      aria-label="Call tree"
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <div role="row" class="row heading">
        <div role="columnheader" class="weight" title={WORDING[profile.event].total}>
          Total
        </div>
        <div role="columnheader" class="weight" title={WORDING[profile.event].self}>
          Self
        </div>
        <div role="columnheader" class="method">
          Call
        </div>
      </div>
      <VirtualRows items={rows} current={current} keepsPlace>
        {renderRow}
      </VirtualRows>
    </div>
  );
}
