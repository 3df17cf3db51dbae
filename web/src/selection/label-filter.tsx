import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { isCondition, listLabels, matchLabels } from "../profile/label-sets";
import type { Payload } from "../profile/payload";
import type { Navigator } from "../state/navigator";
import { formatShare } from "../text/format";
import { Popover } from "../ui/popover";
import { ShareBar } from "../ui/share-bar";
import { VirtualRows } from "../ui/virtual-rows";
import type { Activity } from "./activity";

interface Props {
  payload: Payload;
  /** By set of labels, over all of the time. */
  samples: Float64Array;
  total: number;
  choose: (label: string | null) => void;
}

function LabelPanel({ payload, samples, total, choose }: Props) {
  const [text, setText] = useState("");
  const all = useMemo(() => listLabels(payload.labels, samples), [samples]);
  const entries = useMemo(
    () => all.filter((entry) => entry.text.toLowerCase().includes(text.toLowerCase())),
    [all, text],
  );
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => input.current?.focus(), []);

  const typed = isCondition(text) ? text : entries[0]?.text;
  return (
    <>
      <div class="actions">
        <input
          ref={input}
          type="text"
          aria-label="Search labels"
          placeholder="Search labels, or KEY=GLOB"
          spellcheck={false}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && typed && choose(typed)}
        />
        <button type="button" onClick={() => choose(null)}>
          All
        </button>
      </div>
      <VirtualRows items={entries}>
        {(entry, index) => (
          <div class="row" key={index}>
            <button type="button" title={entry.text} onClick={() => choose(entry.text)}>
              <bdi class="name">{entry.text}</bdi>
              <ShareBar part={entry.samples} whole={total} />
            </button>
          </div>
        )}
      </VirtualRows>
      <p class="muted">Click a label to show it alone, or type KEY=GLOB and press Enter.</p>
    </>
  );
}

/** Nothing on a page without labels. */
export function LabelFilter(props: { payload: Payload; activity: Activity; navigator: Navigator }) {
  const { payload, activity, navigator } = props;
  const hasLabels = useMemo(() => payload.labels.some((set) => set.length > 0), []);
  const samples = useMemo(() => {
    const sums = new Float64Array(payload.labels.length);
    const { labels, samples: amounts } = activity.cells;
    if (!hasLabels || !labels) return sums;
    for (let cell = 0; cell < amounts.length; cell++) sums[labels[cell]] += amounts[cell];
    return sums;
  }, [activity]);
  if (!hasLabels) return null;

  const { label } = navigator.address;
  const total = samples.reduce((sum, each) => sum + each, 0);
  const passes = label === null ? [] : matchLabels(payload.labels, label);
  const part = samples.reduce((sum, each, set) => (passes[set] ? sum + each : sum), 0);
  const share = total > 0 ? ` · ${formatShare(part, total)}` : "";
  const face = (
    <>
      <bdi class="name">{label === null ? "All labels" : label + share}</bdi>
      <i class="chevron down" />
    </>
  );
  const choose = (chosen: string | null) => navigator.change({ label: chosen });
  return (
    <Popover id="labels" title="Choose a label (b)" label={face} isActive={label !== null}>
      <LabelPanel {...{ payload, samples, total, choose }} />
    </Popover>
  );
}
