import type { Highlight } from "../state/highlight";
import type { View } from "../state/view";
import { formatAmount, WORDING } from "../text/events";
import { formatShare } from "../text/format";

interface Props {
  view: View;
  highlight: Highlight;
}

function Outcome({ view, highlight }: Props) {
  const { error, matches, picked, index } = highlight;
  if (error && picked === null) {
    return <span class="error">Invalid expression: {error.split(": ").at(-1)}</span>;
  }
  if (!matches) return null;
  if (matches.samples === 0 && picked === null) return <span class="muted">No match</span>;
  return (
    <>
      <span title="Samples with a match anywhere on their stack">
        <mark>{formatShare(matches.samples, view.weights.all)}</mark>{" "}
        {picked === null ? "matched" : "in the picked method"}
      </span>
      <span class="muted">
        {formatAmount(view.profile.event, matches.samples)}
        {index >= 0 && ` · match ${index + 1}`}
      </span>
      {matches.someAreHidden && (
        <button type="button" class="link" onClick={() => view.setShowsStartup(true)}>
          Show hidden matches
        </button>
      )}
      {picked !== null && (
        <button type="button" class="link" onClick={() => highlight.pick(null)}>
          Clear
        </button>
      )}
    </>
  );
}

function StepButton({ highlight, by }: { highlight: Highlight; by: 1 | -1 }) {
  const name = by > 0 ? "Next match" : "Previous match";
  const canStep = by > 0 ? Boolean(highlight.matches?.finder.at(0)) : highlight.index > 0;
  return (
    <button
      type="button"
      aria-label={name}
      title={`${name} (${by > 0 ? "Enter" : "Shift+Enter"})`}
      disabled={!canStep}
      onClick={() => highlight.step(by)}
    >
      <i class={by > 0 ? "chevron down" : "chevron up"} />
    </button>
  );
}

export function SearchBox({ view, highlight }: Props) {
  const { query, search } = highlight;
  const label = `Search ${WORDING[view.profile.event].searched}`;

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === "Enter") highlight.step(event.shiftKey ? -1 : 1);
    if (event.key !== "Escape") return;
    search({ ...query, text: "" });
    document.getElementById("graph")?.focus();
  }

  return (
    <div class="search">
      <div class="outcome" role="status">
        <Outcome view={view} highlight={highlight} />
      </div>
      <div class="joined">
        <input
          id="search"
          type="text"
          aria-label={label}
          aria-invalid={highlight.error !== null}
          placeholder={`${label}  ( / )`}
          autocomplete="off"
          spellcheck={false}
          value={query.text}
          onInput={(event) => search({ ...query, text: event.currentTarget.value })}
          onKeyDown={onKeyDown}
        />
        <button
          type="button"
          aria-label="Regular expression"
          title="Search by regular expression"
          aria-pressed={query.isRegex}
          onClick={() => search({ ...query, isRegex: !query.isRegex })}
        >
          <code>.*</code>
        </button>
        <StepButton highlight={highlight} by={-1} />
        <StepButton highlight={highlight} by={1} />
      </div>
    </div>
  );
}
