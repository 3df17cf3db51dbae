import { useState } from "preact/hooks";
import type { Finding, Payload } from "../profile/payload";
import { linkToFinding } from "../state/links";
import type { Navigator } from "../state/navigator";
import { countOf } from "../text/format";
import { useShortcuts } from "./hooks";
import { processOf } from "./site";

const FIRST_FINDINGS = 3;

interface Props {
  payload: Payload;
  navigator: Navigator;
}

function Sentence({ payload, navigator, finding }: Props & { finding: Finding }) {
  const link = linkToFinding(payload, finding);
  const process = processOf(payload.recording, finding.process);

  function onClick(event: MouseEvent): void {
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    navigator.change(link);
  }

  return (
    <li class={finding.warns ? "warns" : ""}>
      {link ? (
        <a href={navigator.hrefOf(link)} title="Show it in the data" onClick={onClick}>
          <bdi>{finding.claim}</bdi>
        </a>
      ) : (
        <b>
          <bdi>{finding.claim}</bdi>
        </b>
      )}{" "}
      <bdi class="evidence">{finding.evidence}</bdi>
      {process && <bdi class="muted"> [{process}]</bdi>}
    </li>
  );
}

/** They are about all of the page, whatever is selected. */
export function Findings(props: Props) {
  const { findings } = props.payload;
  const [count, setCount] = useState(FIRST_FINDINGS);
  const toggle = () => setCount(count > 0 ? 0 : FIRST_FINDINGS);
  useShortcuts(new Map([["f", toggle]]));
  if (findings.length === 0) return null;
  return (
    <section class="findings" aria-label="Findings">
      <button
        type="button"
        title="They are about the whole recording, whatever is selected (f)"
        aria-expanded={count > 0}
        onClick={toggle}
      >
        <i class={count > 0 ? "chevron down" : "chevron right"} />
        {countOf(findings.length, "finding")}
      </button>
      <ol>
        {findings.slice(0, count).map((finding) => (
          <Sentence key={finding} {...props} finding={finding} />
        ))}
      </ol>
      {count > 0 && count < findings.length && (
        <button type="button" class="link" onClick={() => setCount(findings.length)}>
          {findings.length - count} more
        </button>
      )}
    </section>
  );
}
