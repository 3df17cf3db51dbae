import type { Focus } from "../state/focus";
import type { View } from "../state/view";
import { formatCost, WORDING } from "../text/events";
import { formatShare } from "../text/format";
import { KIND_LABELS, KIND_MEANINGS } from "../text/labels";
import { usePalette } from "./hooks";
import { MethodName, Swatch } from "./method-name";

function Legend({ view: { weights, profile } }: { view: View }) {
  const isCpu = profile.event === "cpu";
  const palette = usePalette();
  return (
    <ul class="legend" aria-label="Legend">
      {isCpu && <li class="muted">Self time</li>}
      {WORDING[profile.event].kinds.map((kind) => (
        <li key={kind} title={KIND_MEANINGS[kind]}>
          <Swatch palette={palette} kind={kind} />
          {KIND_LABELS[kind]}{" "}
          {isCpu && <span class="muted">{formatShare(weights.byKind[kind], weights.all)}</span>}
        </li>
      ))}
    </ul>
  );
}

/** The ways out of a zoom, the name of the current frame, and the legend. */
export function ZoomBar({ view, focus }: { view: View; focus: Focus }) {
  const current = focus.selected ?? focus.zoom;
  const hint = `${WORDING[view.profile.event][view.inverted ? "inverted" : "topDown"]}. ${view.navigator.address.showsTree ? "Double-click a call" : "Click a frame"} to zoom.`;
  return (
    <div class="zoom-bar">
      {focus.zoom.parent && (
        <div class="joined">
          <button type="button" class="active" title="Backspace" onClick={focus.back}>
            <i class="chevron left" /> Back
          </button>
          <button type="button" class="active" title="Esc" onClick={focus.reset}>
            Reset zoom
          </button>
        </div>
      )}
      <div class="current" aria-live="polite">
        {current.parent ? (
          <>
            <MethodName methods={view.profile.methods} method={current.method} />
            <b>{formatShare(current.total, view.weights.all)}</b>
            {view.profile.event !== "cpu" && (
              <span class="cost muted">{formatCost(view.profile, current.total)}</span>
            )}
          </>
        ) : (
          <span class="name muted">{hint}</span>
        )}
      </div>
      <Legend view={view} />
    </div>
  );
}
