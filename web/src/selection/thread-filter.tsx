import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Payload } from "../profile/payload";
import { listThreads, type ThreadEntry, threadsOf, toggleThreads } from "../profile/thread-list";
import type { ThreadChoice } from "../profile/weights";
import type { Navigator } from "../state/navigator";
import { countOf, formatCount, formatShare } from "../text/format";
import { Popover } from "../ui/popover";
import { ShareBar } from "../ui/share-bar";
import { VirtualRows } from "../ui/virtual-rows";

interface Props {
  payload: Payload;
  /** By thread, over all of the time. */
  samples: Float64Array;
  total: number;
  /** The threads that have samples. */
  all: number[];
  choice: ThreadChoice;
  choose: (choice: ThreadChoice) => void;
}

function ThreadRow({ payload, total, all, choice, choose, entry }: Props & { entry: ThreadEntry }) {
  const chosen = entry.threads.filter((thread) => choice?.has(thread) ?? true).length;
  return (
    <div class={entry.isProcess ? "row process" : "row thread"}>
      <input
        type="checkbox"
        aria-label={entry.name}
        checked={chosen === entry.threads.length}
        indeterminate={chosen > 0 && chosen < entry.threads.length}
        onChange={() => choose(toggleThreads(choice, entry.threads, all, payload.threads.length))}
      />
      <button
        type="button"
        title={`Show only ${entry.name}`}
        onClick={() => choose(new Set(entry.threads))}
      >
        <bdi class="name">{entry.name}</bdi>
        <span class="muted">{entry.tid}</span>
        <ShareBar part={entry.samples} whole={total} />
      </button>
    </div>
  );
}

function ThreadPanel(props: Props) {
  const { payload, samples, all, choose } = props;
  const [text, setText] = useState("");
  const entries = useMemo(() => listThreads(payload, samples, text), [samples, text]);
  const listed = threadsOf(entries);
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => input.current?.focus(), []);

  const chooseListed = () => choose(listed.length < all.length ? new Set(listed) : null);
  return (
    <>
      <div class="actions">
        <input
          ref={input}
          type="text"
          aria-label="Search threads"
          placeholder="Search threads"
          spellcheck={false}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && listed.length > 0 && chooseListed()}
        />
        {text !== "" && listed.length > 0 && (
          <button type="button" title="Enter" onClick={chooseListed}>
            Only {countOf(listed.length, "thread")}
          </button>
        )}
        <button type="button" onClick={() => choose(null)}>
          All
        </button>
      </div>
      <VirtualRows items={entries}>
        {(entry, index) => <ThreadRow key={index} {...props} entry={entry} />}
      </VirtualRows>
      <p class="muted">
        {entries.length === 0 ? "No thread matches." : "Click a name to show it alone."}
      </p>
    </>
  );
}

function describeChoice({ payload, samples, total, all, choice }: Props): string {
  if (!choice) return `All threads (${formatCount(all.length)})`;
  const [first] = choice;
  const listed = all.filter((thread) => choice.has(thread));
  const several = `${formatCount(listed.length)} of ${countOf(all.length, "thread")}`;
  const name = (choice.size === 1 && payload.threads[first].name) || several;
  return `${name} · ${formatShare(
    listed.reduce((sum, thread) => sum + samples[thread], 0),
    total,
  )}`;
}

export function ThreadFilter({
  payload,
  samples,
  navigator,
}: Pick<Props, "payload" | "samples"> & { navigator: Navigator }) {
  const all = useMemo(() => threadsOf(listThreads(payload, samples, "")), [samples]);
  const props: Props = {
    ...{ payload, samples, all },
    total: samples.reduce((sum, each) => sum + each, 0),
    choice: navigator.address.threads,
    choose: (threads) => navigator.change({ threads }),
  };
  const label = (
    <>
      <bdi class="name">{describeChoice(props)}</bdi>
      <i class="chevron down" />
    </>
  );
  return (
    <Popover id="threads" title="Choose threads (t)" label={label} isActive={props.choice !== null}>
      <ThreadPanel {...props} />
    </Popover>
  );
}
