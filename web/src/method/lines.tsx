// biome-ignore-all lint/a11y/useSemanticElements: the rows of a <table> cannot scroll virtually.
// biome-ignore-all lint/a11y/useFocusableInteractive: the grid holds the focus for its rows.
import { useMemo, useState } from "preact/hooks";
import { fileOf, heaviest, weighLines } from "../profile/method-detail";
import type { Source } from "../profile/payload";
import type { View } from "../state/view";
import { WORDING } from "../text/events";
import { baseName, formatShare } from "../text/format";
import { WeightCell } from "../ui/method-table";
import { rowAfterKey, VirtualRows } from "../ui/virtual-rows";

interface Props {
  view: View;
  method: number;
  sources: Source[];
}

/** With its source, the figures are of all methods in the file; without, of the one. */
function survey({ view: { profile, nodeSelf }, method, sources }: Props) {
  const { frames } = profile;
  const file = fileOf(profile, nodeSelf, method);
  const { path, source: index } = frames.files[file];
  const source = index === null ? null : sources[index];
  const text = source?.lines ?? [];
  const isHere = (frame: number) => frames.file[frame] === file;
  const own = weighLines(
    profile,
    nodeSelf,
    (frame) => frames.method[frame] === method && (isHere(frame) || frames.line[frame] === 0),
  );
  const shown = text.length > 0 ? weighLines(profile, nodeSelf, isHere) : own;
  const beyond = [...shown.total.keys()].filter((line) => line > text.length).sort((a, b) => a - b);
  const lines = [...text.map((_, index) => index + 1), ...beyond];
  return { path, source, text, own, shown, lines, isStale: text.length > 0 && beyond.length > 0 };
}

function explain(
  { view, method }: Props,
  { path, source, text, own, isStale }: ReturnType<typeof survey>,
): string {
  const total = view.weights.total[method];
  const unknown = own.total.get(0) ?? 0;
  if (total === 0) return "This method has no samples here.";
  if (own.total.size === Number(unknown > 0)) return "No line of this method is known.";
  const absence = source
    ? `No source: ${source.problem || `no folder of --source has ${baseName(path)}`}.`
    : "For the source, export with --source DIR.";
  return [
    unknown > 0 && `${formatShare(unknown, total)} of the method has no line.`,
    isStale && "This file is shorter than the one that was compiled.",
    path && text.length === 0 && absence,
  ]
    .filter(Boolean)
    .join(" ");
}

export function Lines(props: Props) {
  const { view, method } = props;
  const found = useMemo(() => survey(props), [view.profile, view.nodeSelf, method]);
  const { path, source, text, own, shown, lines } = found;
  const [cursor, setCursor] = useState({ found, index: -1 });
  const hasMoved = cursor.found === found && cursor.index >= 0;
  const current = hasMoved ? cursor.index : lines.indexOf(heaviest(own.total) ?? 0);
  const note = explain(props, found);
  const { self, total } = WORDING[view.profile.event];

  function onKeyDown(event: KeyboardEvent): void {
    const index = rowAfterKey(event.key, current, lines.length);
    if (index === undefined) return;
    event.preventDefault();
    setCursor({ found, index });
  }

  const weight = (samples = 0) =>
    samples > 0 ? (
      <WeightCell view={view} samples={samples} />
    ) : (
      <div role="gridcell" class="weight" />
    );
  return (
    <div class="methods source" role="grid" aria-label="Lines" tabIndex={0} onKeyDown={onKeyDown}>
      <div role="row" class="row heading">
        <div role="columnheader" class="weight" title={self}>
          Self
        </div>
        <div role="columnheader" class="weight" title={total}>
          Total
        </div>
        <div role="columnheader" class="number">
          Line
        </div>
        <div role="columnheader" class="name" title={path}>
          <bdi>{source?.path || baseName(path)}</bdi>
        </div>
      </div>
      {note && <p class="muted">{note}</p>}
      <VirtualRows key={method} items={lines} current={current} keepsPlace centres={!hasMoved}>
        {(line, index) => (
          <div
            key={line}
            role="row"
            class={own.total.has(line) ? "row matched" : "row"}
            aria-selected={index === current}
          >
            {weight(shown.self.get(line))}
            {weight(shown.total.get(line))}
            <div role="gridcell" class="number muted">
              {line}
            </div>
            <div role="gridcell" class="code" title={text[line - 1]}>
              {text[line - 1]}
            </div>
          </div>
        )}
      </VirtualRows>
    </div>
  );
}
