import type { ThreadChoice } from "../profile/weights";
import type { Narrowing } from "../state/narrowing";

import { StateFilter } from "../wall/states";

function Chip({ label, clear }: { label: string; clear: () => void }) {
  return (
    <button type="button" class="active chip" title={`${label}\nClick to show all`} onClick={clear}>
      <bdi class="name">{label}</bdi> ×
    </button>
  );
}

/** What narrows a graph, and the ways to undo that. */
export function NarrowingBar(props: { narrowing: Narrowing; threads: ThreadChoice }) {
  const { subset, states, inAnyState, clearSubset, setStates } = props.narrowing;
  if (!subset && !states) return null;
  return (
    <div class="toolbar narrowing">
      {states && (
        <StateFilter profile={inAnyState} threads={props.threads} {...{ states, setStates }} />
      )}
      {subset && <Chip label={subset.label} clear={clearSubset} />}
    </div>
  );
}
